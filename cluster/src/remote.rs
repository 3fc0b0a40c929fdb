//! A job as a leaf of the client's plan.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, displayable,
};
use futures::{TryStreamExt, stream};

use crate::address::Address;
use crate::codec::{self, Plan};
use crate::job::Job;

#[derive(Debug)]
pub struct RemoteExec {
    job: Plan,
    address: Address,
    properties: Arc<PlanProperties>,
}

impl RemoteExec {
    pub fn new(job: Plan, address: Address) -> Self {
        let properties = properties(job.schema(), 1, EmissionType::Final);
        Self {
            job,
            address,
            properties,
        }
    }
}

/// The properties of an operator that promises no order and no placement of its rows.
pub fn properties(
    schema: arrow::datatypes::SchemaRef,
    partitions: usize,
    emission: EmissionType,
) -> Arc<PlanProperties> {
    Arc::new(PlanProperties::new(
        EquivalenceProperties::new(schema),
        Partitioning::UnknownPartitioning(partitions),
        emission,
        Boundedness::Bounded,
    ))
}

impl DisplayAs for RemoteExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        if format != DisplayFormatType::TreeRender {
            f.write_str("RemoteExec: ")?;
        }
        write!(f, "cluster={}", self.address)?;
        let job = displayable(self.job.as_ref()).indent(false).to_string();
        job.lines().try_for_each(|line| write!(f, "\n  | {line}"))
    }
}

impl ExecutionPlan for RemoteExec {
    fn name(&self) -> &str {
        "RemoteExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> Result<Plan> {
        Ok(self)
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (plan, address) = (codec::encode(&self.job)?, self.address.clone());
        let rows = async move {
            Job::submit(address, plan, context.session_config())
                .await?
                .rows()
                .await
        };
        let rows = stream::once(rows).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows)))
    }
}
