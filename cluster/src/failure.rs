//! A task's error reaches the client as it would read locally. Ballista passes on only its `Debug`
//! text, inside messages of its own.

use std::fmt;
use std::sync::Arc;

use arrow::error::ArrowError;
use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::error::BallistaError;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{
    DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor,
};
use datafusion::common::exec_datafusion_err;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::prelude::SessionConfig;
use evalql::internals::{Unreadable, is_unreadable, message};
use serde::{Deserialize, Serialize};

use crate::codec::Plan;

const MARK: &str = "evalql says ";

#[derive(Serialize, Deserialize)]
struct Report {
    message: String,
    /// Whether wider types might cure it.
    is_unreadable: bool,
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{MARK}{}",
            serde_json::to_string(self).map_err(|_| fmt::Error)?
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Report {}

fn send(error: DataFusionError) -> DataFusionError {
    report(&error).map_or(error, |report| DataFusionError::External(Box::new(report)))
}

/// Nothing, for the errors that Ballista must see as they are in order to run the task again.
fn report(error: &DataFusionError) -> Option<Report> {
    match error.find_root() {
        DataFusionError::IoError(_) => None,
        DataFusionError::External(own) if own.is::<BallistaError>() => match own.downcast_ref()? {
            BallistaError::DataFusionError(cause) => report(cause),
            BallistaError::ArrowError(cause) => report(&match **cause {
                ArrowError::DivideByZero => ArrowError::DivideByZero.into(),
                _ => DataFusionError::Execution(cause.to_string()),
            }),
            _ => None,
        },
        root => Some(Report {
            message: message(root),
            is_unreadable: is_unreadable(root),
        }),
    }
}

/// The error behind the scheduler's message about a failed job.
pub fn receive(message: &str) -> DataFusionError {
    let report = message.split_once(MARK).and_then(|(_, json)| {
        Report::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()
    });
    match report {
        Some(report) if report.is_unreadable => {
            DataFusionError::External(Box::new(Unreadable(report.message)))
        }
        Some(report) => DataFusionError::Execution(report.message),
        None => exec_datafusion_err!("the cluster failed: {}", message.trim()),
    }
}

/// Ballista's engine, or a task of it, with errors that [`receive`] can read.
#[derive(Debug)]
pub struct Reporting<T>(pub T);

impl ExecutionEngine for Reporting<DefaultExecutionEngine> {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        plan: Plan,
        folder: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let task = self
            .0
            .create_query_stage_exec(job, stage, task, partitions, plan, folder, config)?;
        Ok(Arc::new(Reporting(task)))
    }
}

#[async_trait]
impl QueryStageExecutor for Reporting<Arc<dyn QueryStageExecutor>> {
    async fn execute_query_stage(
        &self,
        task: usize,
        context: Arc<TaskContext>,
    ) -> Result<Vec<ShuffleWritePartition>> {
        self.0
            .execute_query_stage(task, context)
            .await
            .map_err(send)
    }

    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        self.0.collect_plan_metrics()
    }
}

impl<T: fmt::Display> fmt::Display for Reporting<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
