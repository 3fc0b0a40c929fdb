//! The limits of a session.

use datafusion::prelude::{SessionConfig, SessionContext};

use crate::{Result, Session};

/// Settings for a [`Session`].
#[derive(Clone, Debug, Default)]
pub struct SessionBuilder {
    memory_limit: Option<usize>,
    threads: Option<usize>,
}

impl SessionBuilder {
    /// The bytes that queries may hold before they spill to disk.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    /// How many threads a query may keep busy.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Creates the session.
    pub fn build(self) -> Result<Session> {
        let config = SessionConfig::new().with_target_partitions(self.threads.unwrap_or(0));
        Ok(Session {
            context: SessionContext::new_with_config(config),
            parameters: Default::default(),
        })
    }
}
