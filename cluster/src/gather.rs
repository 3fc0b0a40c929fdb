//! An aggregate for metrics that rank their rows.
//!
//! Their partial results are as large as the rows, and a stock aggregate would hold each group's
//! as one value in memory. So the rows themselves are shuffled, and evalql's own operator, which
//! spills, takes in each partition.

use std::fmt;
use std::sync::{Arc, LazyLock};

use arrow::datatypes::SchemaRef;
use datafusion::common::internal_datafusion_err;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::{Column, Literal};
use datafusion::physical_expr::{Distribution, PhysicalExpr};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties,
    InputDistributionRequirements, PlanProperties,
};
use evalql::internals::UseMetricsExec;
use futures::{TryStreamExt, stream};
use itertools::Itertools;

use crate::codec::Plan;
use crate::remote::properties;

type Expr = Arc<dyn PhysicalExpr>;

/// All the tasks of an executor sort on its threads.
static OPERATOR: LazyLock<UseMetricsExec> =
    LazyLock::new(|| UseMetricsExec::new(datafusion::common::utils::get_available_parallelism()));

#[derive(Debug)]
pub struct GatherExec {
    /// Both stages of a stock aggregate, over no rows.
    pub model: Plan,
    input: Plan,
    distribution: Distribution,
    properties: Arc<PlanProperties>,
}

impl GatherExec {
    pub fn suits(step: &Plan) -> Result<bool> {
        OPERATOR.would_hold_rows(step.as_ref())
    }

    /// Arguments are computed before the shuffle, so that a distance travels and not its vectors.
    pub fn of(aggregate: &Plan) -> Result<Self> {
        let old = first_stage(aggregate)?;
        let mut sent = Vec::<(Expr, String)>::new();
        let mut send = |expr: &Expr| -> Expr {
            let index = sent
                .iter()
                .position(|(known, _)| known == expr && !is_volatile(expr))
                .unwrap_or_else(|| {
                    sent.push((expr.clone(), format!("c{}", sent.len())));
                    sent.len() - 1
                });
            Arc::new(Column::new(&sent[index].1, index))
        };
        let sets = old.group_expr();
        let keys = sets
            .expr()
            .iter()
            .map(|(key, name)| (send(key), name.clone()));
        let keys = PhysicalGroupBy::new(
            keys.collect(),
            sets.null_expr().to_vec(),
            sets.groups().to_vec(),
            sets.has_grouping_set(),
        );
        let filters = old
            .filter_expr()
            .iter()
            .map(|it| it.as_ref().map(&mut send))
            .collect_vec();
        let mut calls = Vec::new();
        for call in old.aggr_expr() {
            let arguments = call.expressions().into_iter();
            let arguments = arguments.map(|it| if it.is::<Literal>() { it } else { send(&it) });
            let call = call.with_new_expressions(arguments.collect(), Vec::new());
            calls.push(Arc::new(call.ok_or_else(misshapen)?));
        }

        let input = ProjectionExec::try_new(sent, old.input().clone())?;
        let stage = |mode, keys, filters, rows: Plan| {
            AggregateExec::try_new(mode, keys, calls.clone(), filters, rows, input.schema())
        };
        let no_rows = Arc::new(EmptyExec::new(input.schema()));
        let first = stage(AggregateMode::Partial, keys.clone(), filters, no_rows)?;
        let no_filters = vec![None; calls.len()];
        let model = stage(
            AggregateMode::Final,
            keys.as_final(),
            no_filters,
            Arc::new(first),
        )?;
        Self::new(Arc::new(model), Arc::new(input))
    }

    pub fn new(model: Plan, input: Plan) -> Result<Self> {
        let keys = first_stage(&model)?.group_expr();
        let distribution = match keys.expr().is_empty() || keys.has_grouping_set() {
            true => Distribution::SinglePartition,
            false => Distribution::KeyPartitioned(keys.input_exprs()),
        };
        let partitions = input.output_partitioning().partition_count();
        let properties = properties(model.schema(), partitions, EmissionType::Final);
        Ok(Self {
            model,
            input,
            distribution,
            properties,
        })
    }
}

fn first_stage(aggregate: &Plan) -> Result<&AggregateExec> {
    let last = aggregate.downcast_ref::<AggregateExec>();
    last.and_then(|last| last.input().downcast_ref())
        .ok_or_else(misshapen)
}

fn misshapen() -> datafusion::error::DataFusionError {
    internal_datafusion_err!("not a two-stage aggregate")
}

impl DisplayAs for GatherExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let schema = self.schema();
        let columns = schema.fields().iter().map(|field| field.name());
        write!(f, "GatherExec: [{}]", columns.format(", "))
    }
}

impl ExecutionPlan for GatherExec {
    fn name(&self) -> &str {
        "GatherExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        InputDistributionRequirements::new(vec![self.distribution.clone()])
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Expr) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self::new(self.model.clone(), inputs.remove(0))?))
    }

    fn execute(
        &self,
        index: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let (input, schema) = (self.input.clone(), self.input.schema());
        let rows = Arc::new(Partition {
            input,
            index,
            schema: schema.clone(),
        });
        let rows = StreamingTableExec::try_new(schema, vec![rows], None, [], false, None)?;
        let rows: Plan = Arc::new(rows);
        let feed = |step: Plan| match step.is::<EmptyExec>() {
            true => Ok(Transformed::yes(rows.clone())),
            false => Ok(Transformed::no(step)),
        };
        let aggregate = self.model.clone().transform_up(feed).data()?;
        OPERATOR
            .optimize(aggregate, context.session_config().options())?
            .execute(0, context)
    }
}

/// One partition of a plan, as a source of its own.
#[derive(Debug)]
struct Partition {
    input: Plan,
    index: usize,
    schema: SchemaRef,
}

impl PartitionStream for Partition {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let rows = stream::iter([self.input.execute(self.index, context)]).try_flatten();
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), rows))
    }
}
