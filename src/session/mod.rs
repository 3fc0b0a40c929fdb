//! The ready-made way to run evalql's SQL.

mod builder;
mod copy;
pub(crate) mod draft;
mod memory;
mod run;
mod slices;
mod spill;
pub(crate) mod spreadsheet;
mod tables;
mod unnest;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use datafusion::common::ScalarValue;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionContext;
use parking_lot::{Mutex, RwLock};

pub use builder::SessionBuilder;
pub use run::Table;

use crate::files::Files;
use crate::{Result, syntax};

/// A DataFusion context with the metrics, evalql's SQL, safe file reading and a memory limit.
pub struct Session {
    context: SessionContext,
    files: Arc<Files>,
    parameters: RwLock<HashMap<String, ScalarValue>>,
    running: Mutex<Option<Weak<dyn ExecutionPlan>>>,
    /// The paths of the files that this session made.
    written: Mutex<Vec<String>>,
}

impl Session {
    /// A session that uses every core, and a share of the memory that the process may use.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts a session with limits of your own.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// The context underneath, for the DataFrame API and for functions and tables of your own.
    pub fn context(&self) -> &SessionContext {
        &self.context
    }

    /// Binds `$name` in later statements as a value, never as SQL text.
    pub fn set_parameter(&self, name: &str, value: impl Into<ScalarValue>) {
        self.parameters.write().insert(name.into(), value.into());
    }

    /// Plans one statement without running it.
    async fn plan(&self, sql: &str) -> Result<LogicalPlan> {
        let mut state = self.context.state();
        let mut statement = syntax::parse(sql, &state)?;
        let parameters = self.parameters.read().clone();
        self.files
            .bind(&mut statement, &mut state, &parameters)
            .await?;
        self.find_slices(&mut statement, &mut state).await?;
        syntax::rewrite(&mut statement, &state).await?;
        let plan = unnest::plan(statement, state).await?;
        if parameters.is_empty() {
            return Ok(plan);
        }
        Ok(plan.with_param_values(parameters)?)
    }
}
