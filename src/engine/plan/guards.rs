//! Calls that would run, and give a number that their author did not mean.

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::utils::grouping_set_to_exprlist;
use datafusion::logical_expr::{AggregateUDF, LogicalPlan, WindowFunctionDefinition};
use datafusion::optimizer::AnalyzerRule;
use datafusion::prelude::Expr;
use itertools::Itertools;

use super::arguments::{Matched, columns};
use super::{Bound, names, refusal};
use crate::engine::spec::{Spec, Types};
use crate::metrics::parameters::{CLASS_AVERAGE, LABELS, PENALTY, POSITIVE, RANKED};
use crate::metrics::{Call, Constant, Formula, Function, Kind, Role, Trait};
use crate::summary::{Error, Label, Result, invalid};

const TRUTH_NAMES: &[&str] = &[
    "y", "y_true", "y_test", "truth", "label", "target", "actual", "gold",
];
const OUTPUT_NAMES: &[&str] = &[
    "p",
    "y_pred",
    "y_hat",
    "y_score",
    "y_prob",
    "pred",
    "prediction",
    "predicted",
    "score",
    "prob",
    "proba",
];

/// Refuses scikit-learn's order, which puts the truth first.
pub fn argument_order(function: &Function, arguments: &[Expr]) -> Result<()> {
    let is_named = |index: usize, names: &[&str]| {
        let column = arguments.get(index).and_then(Expr::try_as_col);
        column.is_some_and(|column| names.contains(&column.name.to_lowercase().as_str()))
    };
    let parameters = function.arguments();
    let truth = parameters
        .iter()
        .position(|p| matches!(p.kind, Kind::Column(Role::Truth)));
    match truth {
        Some(truth)
            if truth < arguments.len() && is_named(0, TRUTH_NAMES) && is_named(1, OUTPUT_NAMES) =>
        {
            let mut corrected = arguments.iter().map(names::unqualified).collect_vec();
            corrected[..=truth].rotate_left(1);
            let corrected = names::call(function.name(), &corrected, None);
            invalid!("the model's output comes first and the truth after it: write {corrected}")
        }
        _ => Ok(()),
    }
}

pub fn constant_truth(matched: &Matched<Expr>) -> Result<()> {
    let is_true = |expr: &Expr| expr.as_literal() == Some(&ScalarValue::Boolean(Some(true)));
    if columns(matched).any(|(role, _, expr)| role == Role::Truth && is_true(expr)) {
        invalid!(
            "SQL reads the bare word true as a constant; for a column of that name, write \"true\""
        );
    }
    Ok(())
}

/// Refuses options that contradict each other or the types of the columns.
pub fn option_mix(call: &Call, types: &Types) -> Result<()> {
    let options = &call.options;
    let positive = options.label(&POSITIVE);
    if call.listed {
        return list_options(call, types);
    }
    let ranks = matches!(call.formula(), Formula::Roc(_));
    if options.has(&LABELS) || (ranks && options.has(&CLASS_AVERAGE)) {
        let option = if options.has(&LABELS) {
            "labels"
        } else {
            "average"
        };
        invalid!("{option} is for a list with a score for each class, such as [a, b, c]");
    }
    if !call.formula().reads_predictions() {
        return Ok(());
    }
    let boolean_pred = types.labels().next() == Some(&DataType::Boolean);
    let other_truth = types
        .get(Role::Truth)
        .is_some_and(|truth| *truth != DataType::Boolean);
    if positive == Some(Label::Number(0))
        && boolean_pred
        && other_truth
        && !types.has(Role::Threshold)
    {
        invalid!(
            "with positive => 0, a Boolean prediction could mean \"predicted 0\" or \"predicted \
             1\"; cast it to an integer, or make the truth a Boolean too"
        );
    }
    if positive.is_some() && !boolean_pred && call.average().is_some() {
        invalid!("positive picks one class and average takes them all; give one of them");
    }
    if options.has(&PENALTY) && positive.is_some() {
        invalid!("penalty needs the distances between labels, which positive discards");
    }
    Ok(())
}

fn list_options(call: &Call, types: &Types) -> Result<()> {
    let options = &call.options;
    if options.has(&POSITIVE) {
        invalid!("positive is for one score a row; to name a list's classes, use labels => [...]");
    }
    if matches!(call.formula(), Formula::Roc(_)) && call.function.twin.is_some() {
        invalid!("takes one score a row; for one class, pass score_of(scores, k) and truth = k");
    }
    if let Some(label) = options
        .list(&LABELS)
        .iter()
        .filter_map(Constant::label)
        .duplicates()
        .next()
    {
        invalid!("labels holds {label} twice");
    }
    let of_integers = types.items().is_some_and(DataType::is_integer);
    if of_integers && call.function.takes(&RANKED) && !options.has(&RANKED) {
        invalid!(
            "a list of integers could be scores or a ranking of labels; say ranked => false for \
             scores, or ranked => true"
        );
    }
    if options.has(&LABELS) && types.is_ranking(call) {
        invalid!("labels names the positions of scores, but this list is a ranking of labels");
    }
    Ok(())
}

/// Refuses a metric such as F1 within groups of one true class.
#[derive(Debug)]
pub struct GroupedByTruth;

impl AnalyzerRule for GroupedByTruth {
    fn name(&self) -> &str {
        "metrics_grouped_by_truth"
    }

    fn analyze(
        &self,
        plan: LogicalPlan,
        _: &ConfigOptions,
    ) -> datafusion::error::Result<LogicalPlan> {
        plan.apply_with_subqueries(|node| {
            let keys = match node {
                LogicalPlan::Aggregate(aggregate) => {
                    grouping_set_to_exprlist(&aggregate.group_expr)?
                }
                LogicalPlan::Window(_) => Vec::new(),
                _ => return Ok(TreeNodeRecursion::Continue),
            };
            node.apply_expressions(|expr| {
                expr.apply(|expr| match expr {
                    Expr::AggregateFunction(call) => {
                        sees_every_class(&call.func, &call.params.args, &keys)
                    }
                    Expr::WindowFunction(call) => match &call.fun {
                        WindowFunctionDefinition::AggregateUDF(aggregate) => {
                            let keys = call.params.partition_by.iter().collect_vec();
                            sees_every_class(aggregate, &call.params.args, &keys)
                        }
                        _ => Ok(TreeNodeRecursion::Continue),
                    },
                    _ => Ok(TreeNodeRecursion::Continue),
                })
            })
        })?;
        Ok(plan)
    }
}

fn sees_every_class(
    aggregate: &AggregateUDF,
    arguments: &[Expr],
    keys: &[&Expr],
) -> datafusion::error::Result<TreeNodeRecursion> {
    if Bound::is(aggregate) {
        let spec = Spec::from_arguments(arguments)?;
        let function = spec.calls[0].function;
        let is_key = |&truth: &usize| {
            keys.iter()
                .any(|&key| key.clone().unalias() == arguments[truth])
        };
        let truth = spec.position(Role::Truth).filter(is_key);
        if let Some(truth) = truth.filter(|_| function.metric.is(Trait::NeedsFalsePositives)) {
            let (pred, truth) = (&spec.columns[0].1, &spec.columns[truth].1);
            let message = format!(
                "a group with one value of {truth} cannot see that class's false positives. For \
                 each class, use SELECT classification_report({pred}, {truth}).* and do not \
                 group by {truth}"
            );
            return Err(refusal(function, Error::Invalid(message)));
        }
    }
    Ok(TreeNodeRecursion::Continue)
}
