//! An aggregate operator that stays within the memory limit, for one huge group or for millions.
//!
//! The stock one cannot split a group, hands accumulators no memory pool, and gives every group
//! a place in one table that outgrows the cache. This one drives the same accumulators. Each
//! input fills a [`table`] while groups are few, and deals its rows into [`buckets`] by key once
//! they are many. Buckets are then finished one by one, in parallel.

mod aggregation;
mod buckets;
mod exec;
mod intake;
mod keys;
mod scan;
mod table;
mod threads;
mod windows;

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};

pub use windows::{InterruptWindows, cancellation};

use self::aggregation::Aggregation;
use self::exec::MetricsExec;
use self::threads::Threads;
use super::plan::Bound;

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

/// Takes out the round-robin shuffles that the stock rules put above the operator. They would
/// interleave the rows of different groups' curves, differently on each run.
#[derive(Debug)]
pub struct KeepResultOrder;

impl PhysicalOptimizerRule for KeepResultOrder {
    fn name(&self) -> &str {
        "keep_result_order"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        fn is_result(plan: &Arc<dyn ExecutionPlan>) -> bool {
            plan.is::<MetricsExec>()
                || plan
                    .downcast_ref::<ProjectionExec>()
                    .is_some_and(|p| is_result(p.input()))
        }
        let skip = |plan: Arc<dyn ExecutionPlan>| match plan.downcast_ref::<RepartitionExec>() {
            Some(shuffle)
                if matches!(shuffle.partitioning(), Partitioning::RoundRobinBatch(_))
                    && is_result(shuffle.input()) =>
            {
                Ok(Transformed::yes(Arc::clone(shuffle.input())))
            }
            _ => Ok(Transformed::no(plan)),
        };
        plan.transform_up(skip).data()
    }
}
