//! DataFusion's own aggregates, run beside the metrics just as its operators would run them.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::compute::filter;
use datafusion::common::internal_err;
use datafusion::error::Result;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};
use datafusion::physical_expr::GroupsAccumulatorAdapter;
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use itertools::Itertools;

pub fn start(
    expr: &Arc<AggregateFunctionExpr>,
    is_grouped: bool,
) -> Result<Box<dyn GroupsAccumulator>> {
    // `bit_xor(DISTINCT …)` claims to have one for groups, whose state is not what it declares.
    let has_own = expr.groups_accumulator_supported()
        && (!expr.is_distinct() || expr.fun().name() == "count");
    let expr = Arc::clone(expr);
    Ok(match is_grouped {
        false => Box::new(Whole(expr.create_accumulator()?)),
        true if has_own => expr.create_groups_accumulator()?,
        true => Box::new(GroupsAccumulatorAdapter::new(move || {
            expr.create_accumulator()
        })),
    })
}

/// The one group of a query with no `GROUP BY`. An accumulator for groups would be slower, and
/// its `max` differs on NaN and infinity.
struct Whole(Box<dyn Accumulator>);

impl GroupsAccumulator for Whole {
    fn update_batch(
        &mut self,
        arguments: &[ArrayRef],
        _: &[usize],
        wanted: Option<&BooleanArray>,
        _: usize,
    ) -> Result<()> {
        let Some(wanted) = wanted else {
            return self.0.update_batch(arguments);
        };
        let arguments: Vec<_> = arguments
            .iter()
            .map(|it| filter(it, wanted))
            .try_collect()?;
        self.0.update_batch(&arguments)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], _: &[usize], _: usize) -> Result<()> {
        self.0.merge_batch(states)
    }

    fn evaluate(&mut self, _: EmitTo) -> Result<ArrayRef> {
        self.0.evaluate()?.to_array()
    }

    fn state(&mut self, _: EmitTo) -> Result<Vec<ArrayRef>> {
        self.0.state()?.iter().map(|it| it.to_array()).collect()
    }

    fn convert_to_state(&self, _: &[ArrayRef], _: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        internal_err!("one group is always aggregated")
    }

    fn size(&self) -> usize {
        self.0.size()
    }
}
