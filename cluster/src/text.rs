//! A scan of text files that Ballista can share out.
//!
//! Ballista gives a task its part only of the sources that it knows, and the whole of any other.
//! So the work is put in one that it knows: a table in memory, with a row for each partition.

use std::sync::Arc;
use std::{fmt, io};

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::source::DataSource;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties,
};
use evalql::internals::TextScan;
use futures::{StreamExt, TryStreamExt};

use crate::codec::Plan;
use crate::remote::properties;

#[derive(Debug)]
pub struct TextExec {
    work: Plan,
    properties: Arc<PlanProperties>,
}

impl TextExec {
    pub fn of(scan: &TextScan) -> Result<Self> {
        let schema = Arc::new(Schema::new(vec![Field::new("scan", DataType::Utf8, false)]));
        let mut plan = scan.plan().clone();
        let shares = std::mem::take(&mut plan.partitions);
        let partition = |share| {
            plan.partitions = vec![share];
            let json = serde_json::to_string(&plan).map_err(io::Error::from)?;
            let row: ArrayRef = Arc::new(StringArray::from(vec![json]));
            Ok(vec![RecordBatch::try_new(schema.clone(), vec![row])?])
        };
        let partitions: Vec<_> = shares.into_iter().map(partition).collect::<Result<_>>()?;
        let work = MemorySourceConfig::try_new_exec(&partitions, schema, None)?;
        Ok(Self::new(scan.eq_properties().schema().clone(), work))
    }

    pub fn new(schema: SchemaRef, work: Plan) -> Self {
        let partitions = work.output_partitioning().partition_count();
        let properties = properties(schema, partitions, EmissionType::Incremental);
        Self { work, properties }
    }
}

impl DisplayAs for TextExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for TextExec {
    fn name(&self) -> &str {
        "TextExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.work]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self::new(self.schema(), inputs.remove(0))))
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let scans = self
            .work
            .execute(partition, context.clone())?
            .map(move |row| {
                let plan = serde_json::from_str(row?.column(0).as_string::<i32>().value(0));
                TextScan::new(plan.map_err(io::Error::from)?)?.open(0, context.clone())
            });
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            scans.try_flatten(),
        )))
    }
}
