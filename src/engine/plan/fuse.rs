//! One summary for all the calls that read the same columns in the same way.

use std::sync::Arc;

use datafusion::common::DFSchema;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::functions::core::expr_fn::get_field;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{Aggregate, ExprSchemable, LogicalPlan, Projection};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::prelude::Expr;
use itertools::Itertools;

use super::Bound;
use crate::engine::results::field_name;
use crate::engine::spec::{Spec, SummaryKind, Types};
use crate::metrics::parameters::{BINS, IGNORE_CASE, LABELS, POSITIVE, RANKED};

#[derive(Debug)]
pub struct Fuse;

impl OptimizerRule for Fuse {
    fn name(&self) -> &str {
        "fuse_metrics"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(
        &self,
        plan: LogicalPlan,
        _: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>> {
        let LogicalPlan::Aggregate(aggregate) = &plan else {
            return Ok(Transformed::no(plan));
        };
        let mut bundles: Vec<Bundle> = Vec::new();
        // For each original aggregate, its bundle and its place in it.
        let mut places = Vec::new();
        for expr in &aggregate.aggr_expr {
            let single = Bundle::of(expr, aggregate.input.schema())?;
            let joined = bundles
                .iter_mut()
                .enumerate()
                .find_map(|(i, b)| Some((i, b.join(&single)?)));
            places.push(joined.unwrap_or_else(|| {
                bundles.push(single);
                (bundles.len() - 1, 0)
            }));
        }
        if bundles.len() == places.len() {
            return Ok(Transformed::no(plan));
        }

        let exprs = bundles.iter().map(Bundle::expr).try_collect()?;
        let fused = Aggregate::try_new(
            Arc::clone(&aggregate.input),
            aggregate.group_expr.clone(),
            exprs,
        )?;
        let mut columns = fused
            .schema
            .columns()
            .into_iter()
            .map(Expr::from)
            .collect_vec();
        let results = columns.split_off(columns.len() - bundles.len());
        for (bundle, place) in places {
            let result = results[bundle].clone();
            let name = aggregate.schema.field(columns.len()).name();
            columns.push(match bundles[bundle].is_fused() {
                true => get_field(result, field_name(place)).alias(name),
                false => result,
            });
        }
        let projection = Projection::try_new(columns, Arc::new(LogicalPlan::Aggregate(fused)))?;
        Ok(Transformed::yes(LogicalPlan::Projection(projection)))
    }
}

/// An aggregate of the plan, and the calls that have joined it.
struct Bundle<'a> {
    first: &'a Expr,
    /// Absent if this is not a metric, or was fused in an earlier pass.
    metric: Option<(&'a AggregateFunction, Spec, Types)>,
}

impl<'a> Bundle<'a> {
    fn of(first: &'a Expr, schema: &DFSchema) -> Result<Self> {
        let mut expr = first;
        while let Expr::Alias(alias) = expr {
            expr = &alias.expr;
        }
        let metric = match expr {
            Expr::AggregateFunction(call) if Bound::is(&call.func) && !expr.is_volatile() => {
                let spec = Spec::from_arguments(&call.params.args)?;
                let types: Vec<_> = call
                    .params
                    .args
                    .iter()
                    .map(|a| a.get_type(schema))
                    .try_collect()?;
                let types = Types::of(&spec, &types);
                (spec.calls.len() == 1).then_some((call, spec, types))
            }
            _ => None,
        };
        Ok(Self { first, metric })
    }

    fn is_fused(&self) -> bool {
        self.metric
            .as_ref()
            .is_some_and(|(_, spec, _)| spec.calls.len() > 1)
    }

    /// Takes in a single call that can share this summary, and returns its place.
    fn join(&mut self, other: &Self) -> Option<usize> {
        let (our_call, ours, types) = self.metric.as_mut()?;
        let (their_call, theirs, _) = other.metric.as_ref()?;
        let columns = ..ours.columns.len();
        let same_rows = ours.columns == theirs.columns
            && our_call.params.args[columns] == their_call.params.args[columns]
            && our_call.params.filter == their_call.params.filter;
        let same_reading = [POSITIVE, IGNORE_CASE, LABELS, RANKED, BINS]
            .iter()
            .all(|option| ours.options().get(option) == theirs.options().get(option));
        let summary = shared_summary(ours, theirs, types).filter(|_| same_rows && same_reading)?;
        ours.summary = summary;
        ours.binary |= theirs.binary;
        ours.calls.extend(theirs.calls.iter().cloned());
        Some(ours.calls.len() - 1)
    }

    fn expr(&self) -> Result<Expr> {
        let Some((call, spec, _)) = self.metric.as_ref().filter(|_| self.is_fused()) else {
            return Ok(self.first.clone());
        };
        let mut params = call.params.clone();
        params.args[spec.columns.len()] = spec.to_literal()?;
        let func = Arc::new(Bound::of(spec).into());
        Ok(Expr::AggregateFunction(AggregateFunction { func, params }))
    }
}

fn shared_summary(a: &Spec, b: &Spec, types: &Types) -> Option<SummaryKind> {
    use SummaryKind::{Cells, Classes, Counts};
    match (a.summary, b.summary) {
        (ours, theirs) if ours == theirs && a.binary == b.binary => Some(ours),
        (Classes, Cells) | (Cells, Classes) => Some(Cells),
        // Beside a binary metric, a third class fails the query anyway.
        (Counts, Classes | Cells) | (Classes | Cells, Counts) => types
            .labels()
            .all(|kind| kind.is_numeric())
            .then_some(Counts),
        _ => None,
    }
}
