//! The operator as a node of the plan.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::{TreeNodeIterator, TreeNodeRecursion};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{
    MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning,
    PlanProperties, execute_stream_partitioned,
};
use futures::future::{self, try_join_all};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use super::aggregation::Aggregation;
use super::intake::{Dealt, Intake};
use super::scan;
use super::threads::Threads;
use crate::summary::{Memory, Workspace};

#[derive(Debug)]
pub struct MetricsExec {
    pub(super) aggregation: Arc<Aggregation>,
    input: Arc<dyn ExecutionPlan>,
    threads: Arc<Threads>,
    properties: Arc<PlanProperties>,
}

impl MetricsExec {
    pub(super) fn new(
        aggregation: Aggregation,
        input: Arc<dyn ExecutionPlan>,
        threads: Arc<Threads>,
    ) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(Arc::clone(&aggregation.schema)),
            Partitioning::UnknownPartitioning(1),
            EmissionType::Final,
            input.boundedness(),
        );
        Self {
            aggregation: Arc::new(aggregation),
            input,
            threads,
            properties: Arc::new(properties),
        }
    }
}

impl DisplayAs for MetricsExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let keys = self
            .aggregation
            .group_by
            .expr()
            .iter()
            .map(|(_, name)| name)
            .join(", ");
        let aggregates = self
            .aggregation
            .aggregates
            .iter()
            .map(|aggregate| &aggregate.expr);
        let aggregates = aggregates
            .map(|expr| expr.human_display().unwrap_or(expr.name()))
            .join(", ");
        match format {
            DisplayFormatType::TreeRender => {
                write!(f, "group_by={keys}\naggr={}", aggregates.replace("=>", ":"))
            }
            _ => write!(f, "MetricsExec: group_by=[{keys}], aggr=[{aggregates}]"),
        }
    }
}

impl ExecutionPlan for MetricsExec {
    fn name(&self) -> &str {
        "MetricsExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        let keys = self.aggregation.group_by.expr().iter().map(|(key, _)| key);
        keys.chain(&self.aggregation.inputs).apply_until_stop(visit)
    }

    fn with_new_children(
        self: Arc<Self>,
        mut inputs: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self {
            aggregation: Arc::clone(&self.aggregation),
            input: inputs.remove(0),
            threads: Arc::clone(&self.threads),
            properties: Arc::clone(&self.properties),
        }))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let inputs = match scan::direct(&self.input, self.threads.count) {
            Some(inputs) => inputs,
            None => execute_stream_partitioned(Arc::clone(&self.input), Arc::clone(&context))?,
        };
        let pool = Arc::clone(context.memory_pool());
        let memory = Arc::new(Pool {
            reservation: MemoryConsumer::new("metrics").register(&pool),
            pool,
        });
        let run = Run {
            aggregation: Arc::clone(&self.aggregation),
            workspace: Arc::new(Workspace::shared(
                memory,
                inputs.len().max(self.threads.count),
            )),
            threads: Arc::clone(&self.threads),
            batch_size: context.session_config().batch_size(),
        };
        let results = stream::once(run.results(inputs)).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            results,
        )))
    }
}

/// One execution. Dropping it stops the work that it has started.
struct Run {
    aggregation: Arc<Aggregation>,
    workspace: Arc<Workspace>,
    threads: Arc<Threads>,
    batch_size: usize,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.workspace.cancel();
    }
}

impl Run {
    async fn results(
        self,
        inputs: Vec<SendableRecordBatchStream>,
    ) -> Result<impl Stream<Item = Result<RecordBatch>>> {
        let intakes = try_join_all(inputs.into_iter().map(|input| self.take_in(input))).await?;
        let dealt = Arc::new(intakes.into_iter().fold(Dealt::default(), Dealt::and));
        let (at_once, batch_size) = (2 * self.threads.count, self.batch_size);
        let finished = stream::iter(dealt.tasks()).map(move |buckets| {
            let run = &self;
            let (dealt, threads) = (Arc::clone(&dealt), Arc::clone(&run.threads));
            let (aggregation, workspace) =
                (Arc::clone(&run.aggregation), Arc::clone(&run.workspace));
            async move {
                threads
                    .run(move || dealt.finish(&buckets, &aggregation, &workspace))
                    .await
            }
        });
        let in_batches = move |results: Vec<RecordBatch>| {
            let slices = results.into_iter().flat_map(move |batch| {
                let starts = (0..batch.num_rows()).step_by(batch_size);
                starts.map(move |start| {
                    Ok(batch.slice(start, batch_size.min(batch.num_rows() - start)))
                })
            });
            stream::iter(slices)
        };
        Ok(finished.buffered(at_once).map_ok(in_batches).try_flatten())
    }

    async fn take_in(&self, input: SendableRecordBatchStream) -> Result<Dealt> {
        let (aggregation, workspace) = (Arc::clone(&self.aggregation), Arc::clone(&self.workspace));
        let task = SpawnedTask::spawn(async move {
            let mut intake = Intake::new(&aggregation, &workspace, 0)?;
            let mut input = input.try_filter(|batch| future::ready(batch.num_rows() > 0));
            while let Some(batch) = input.try_next().await? {
                aggregation
                    .parts(&batch)?
                    .try_for_each(|part| intake.add(part))?;
            }
            intake.into_buckets()
        });
        task.join_unwind()
            .await
            .map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?
    }
}

struct Pool {
    reservation: MemoryReservation,
    pool: Arc<dyn MemoryPool>,
}

impl Memory for Pool {
    fn limit(&self) -> usize {
        match self.pool.memory_limit() {
            MemoryLimit::Finite(bytes) => bytes,
            _ => usize::MAX,
        }
    }

    fn used(&self) -> usize {
        self.pool.reserved()
    }

    fn reserve(&self, bytes: usize) -> bool {
        self.reservation.try_grow(bytes).is_ok()
    }

    fn release(&self, bytes: usize) {
        self.reservation.shrink(bytes);
    }
}
