//! The limits of a session.

use std::num::NonZero;
use std::sync::Arc;

use datafusion::execution::disk_manager::DiskManager;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{FunctionRegistry, SessionStateBuilder};
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::{SessionConfig, SessionContext};

use super::memory::{DEFAULT_LIMIT, Pool};
use super::spill::UnnamedFiles;
use super::unnest::Repeated;
use crate::engine::operator::{Mend, UseMetricsExec};
use crate::files::{Files, KeepNan, Stores};
use crate::syntax::{Arithmetic, FloatComparisons, NanAbove};
use crate::{Result, Session};

/// Settings for a [`Session`].
#[derive(Clone, Debug, Default)]
pub struct SessionBuilder {
    memory_limit: Option<usize>,
    threads: Option<NonZero<usize>>,
}

impl SessionBuilder {
    /// The bytes that queries may hold before they spill to disk. The default is half of the
    /// machine's memory, or of the container's.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    /// How many threads a query may keep busy. The default, and 0, is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = NonZero::new(threads);
        self
    }

    /// Creates the session.
    pub fn build(self) -> Result<Session> {
        let config = SessionConfig::new()
            .with_target_partitions(self.threads.map_or(0, NonZero::get))
            .with_information_schema(true)
            .set_bool("datafusion.sql_parser.collect_spans", true);
        let memory_limit = self.memory_limit.unwrap_or_else(|| *DEFAULT_LIMIT);
        let disk = DiskManager::builder().with_temp_file_factory(Arc::new(UnnamedFiles));
        let runtime = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(Pool::new(memory_limit)))
            .with_object_store_registry(Arc::new(Stores::default()))
            .with_disk_manager_builder(disk);

        let mut rules = PhysicalOptimizer::new().rules;
        rules.insert(0, Arc::new(UseMetricsExec::new(config.target_partitions())));
        rules.extend([Arc::new(Mend) as _, Arc::new(KeepNan) as _]);
        let state = SessionStateBuilder::new()
            .with_config(config)
            .with_runtime_env(runtime.build_arc()?)
            .with_default_features()
            .with_physical_optimizer_rules(rules);

        let context = SessionContext::new_with_state(state.build());
        crate::register(&context)?;
        context.register_udf(Repeated.into());
        context.register_udf(NanAbove.into());
        let state = context.state_ref();
        state.write().register_expr_planner(Arc::new(Arithmetic))?;
        state
            .write()
            .register_function_rewrite(Arc::new(FloatComparisons))?;
        Ok(Session {
            files: Files::of(&context),
            context,
            running: Default::default(),
            parameters: Default::default(),
            written: Default::default(),
        })
    }
}
