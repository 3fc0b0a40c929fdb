//! Ballista's tasks, made to report errors readably and to stop when they are cancelled.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{
    DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor,
};
use datafusion::common::exec_err;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, replace_children_if_necessary,
};
use datafusion::prelude::SessionConfig;
use futures::{StreamExt, stream};
use tokio::sync::watch;

use crate::codec::Plan;
use crate::failure;

pub struct Engine;

impl ExecutionEngine for Engine {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        writer: Plan,
        folder: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let (_alive, leash) = watch::channel(());
        let input = writer.children()[0].clone();
        let writer =
            replace_children_if_necessary(writer, vec![Arc::new(LeashExec { input, leash })])?;
        let engine = DefaultExecutionEngine::new();
        let work =
            engine.create_query_stage_exec(job, stage, task, partitions, writer, folder, config)?;
        Ok(Arc::new(Task { work, _alive }))
    }
}

#[derive(Debug)]
struct Task {
    work: Arc<dyn QueryStageExecutor>,
    _alive: watch::Sender<()>,
}

#[async_trait]
impl QueryStageExecutor for Task {
    async fn execute_query_stage(
        &self,
        task: usize,
        context: Arc<TaskContext>,
    ) -> Result<Vec<ShuffleWritePartition>> {
        self.work
            .execute_query_stage(task, context)
            .await
            .map_err(failure::send)
    }

    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        self.work.collect_plan_metrics()
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.work, f)
    }
}

/// Fails once its [`Task`] is dropped. Ballista's writers are detached, and would run to the end.
#[derive(Debug)]
struct LeashExec {
    input: Plan,
    leash: watch::Receiver<()>,
}

impl DisplayAs for LeashExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for LeashExec {
    fn name(&self) -> &str {
        "LeashExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> Result<Plan> {
        let (input, leash) = (inputs.remove(0), self.leash.clone());
        Ok(Arc::new(Self { input, leash }))
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let start = (self.input.execute(partition, context)?, self.leash.clone());
        let rows = stream::try_unfold(start, |(mut rows, mut leash)| async move {
            tokio::select! {
                batch = rows.next() => Ok(batch.transpose()?.map(|batch| (batch, (rows, leash)))),
                _ = leash.changed() => exec_err!("cancelled"),
            }
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows)))
    }
}
