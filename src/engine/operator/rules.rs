//! Putting the operator into a plan.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{ExecutionPlan, Partitioning};

use super::aggregation::Aggregation;
use super::exec::MetricsExec;
use super::threads::Threads;
use super::windows::InterruptibleExec;
use crate::engine::plan::Bound;

/// Replaces each two-stage aggregate that holds a metric. It must run before the stock rules
/// put a shuffle between the stages.
#[derive(Debug)]
pub struct UseMetricsExec(Arc<Threads>);

impl UseMetricsExec {
    pub fn new(threads: usize) -> Self {
        Self(Arc::new(Threads::new(threads)))
    }

    /// Whether `plan` is an aggregate whose partial results would be as large as its rows.
    pub fn would_hold_rows(&self, plan: &dyn ExecutionPlan) -> Result<bool> {
        let exec = self.replacement(plan)?;
        Ok(exec.is_some_and(|exec| exec.aggregation.holds_rows()))
    }

    fn replacement(&self, plan: &dyn ExecutionPlan) -> Result<Option<MetricsExec>> {
        let last = plan.downcast_ref::<AggregateExec>();
        let first = last.and_then(|last| last.input().downcast_ref::<AggregateExec>());
        let Some(first) = first.filter(|first| *first.mode() == AggregateMode::Partial) else {
            return Ok(None);
        };
        let aggregates = first.aggr_expr();
        // Bucketing reorders rows, which an aggregate with ORDER BY may have been promised.
        if !aggregates.iter().any(|a| Bound::is(a.fun()))
            || aggregates.iter().any(|a| !a.order_bys().is_empty())
        {
            return Ok(None);
        }
        let aggregation = Aggregation::new(first, plan.schema())?;
        Ok(Some(MetricsExec::new(
            aggregation,
            Arc::clone(first.input()),
            Arc::clone(&self.0),
        )))
    }
}

impl PhysicalOptimizerRule for UseMetricsExec {
    fn name(&self) -> &str {
        "use_metrics_exec"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let replace = |plan: Arc<dyn ExecutionPlan>| match self.replacement(&*plan)? {
            Some(exec) => Ok(Transformed::yes(Arc::new(exec) as _)),
            None => Ok(Transformed::no(plan)),
        };
        plan.transform_up(replace).data()
    }
}

/// Mends the finished plan, after the stock rules.
#[derive(Debug)]
pub struct Mend;

impl PhysicalOptimizerRule for Mend {
    fn name(&self) -> &str {
        "mend_for_metrics"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|plan| Ok(mended(&plan).map_or(Transformed::no(plan), Transformed::yes)))
            .data()
    }
}

fn mended(plan: &Arc<dyn ExecutionPlan>) -> Option<Arc<dyn ExecutionPlan>> {
    if plan.is::<BoundedWindowAggExec>() || plan.is::<WindowAggExec>() {
        return Some(Arc::new(InterruptibleExec(Arc::clone(plan))));
    }
    // Dealing results out to threads would interleave different groups' curves, anew on each run.
    let shuffle = plan.downcast_ref::<RepartitionExec>()?;
    let deals = matches!(shuffle.partitioning(), Partitioning::RoundRobinBatch(_));
    (deals && is_result(shuffle.input())).then(|| Arc::clone(shuffle.input()))
}

fn is_result(plan: &Arc<dyn ExecutionPlan>) -> bool {
    let projection = plan.downcast_ref::<ProjectionExec>();
    plan.is::<MetricsExec>() || projection.is_some_and(|projection| is_result(projection.input()))
}
