//! Binding: checking a call, reading its constants, and choosing its summary.

use std::sync::Arc;

use arrow::array::Array;
use arrow::datatypes::DataType;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::functions::core::expr_fn::get_field;
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{AggregateUDF, ExprSchemable, WindowFunctionDefinition};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::prelude::Expr;

use super::arguments::{checked_types, columns, matched};
use super::written::Written;
use super::{Bound, guards, names, refusal};
use crate::arrays::item_type;
use crate::engine::spec::{Spec, SummaryKind, Types};
use crate::metrics::parameters::{POSITIVE, RELEVANCE};
use crate::metrics::{Call, Constant, Formula, Function, Kind, Options, Term};
use crate::summary::{Error, Result, invalid};

/// Rewrites every call, from SQL, `OVER` or the DataFrame API, into a [`Bound`] one.
#[derive(Debug)]
pub struct Binder;

impl FunctionRewrite for Binder {
    fn name(&self) -> &str {
        "bind_metrics"
    }

    fn rewrite(
        &self,
        mut expr: Expr,
        schema: &DFSchema,
        _: &ConfigOptions,
    ) -> datafusion::error::Result<Transformed<Expr>> {
        let (aggregate, arguments, distinct) = match &mut expr {
            Expr::AggregateFunction(call) => {
                if written(&call.func).is_some() {
                    // The order of the rows changes no metric.
                    call.params.order_by.clear();
                }
                (&mut call.func, &mut call.params.args, call.params.distinct)
            }
            Expr::WindowFunction(call) => match &mut call.fun {
                WindowFunctionDefinition::AggregateUDF(aggregate) => {
                    (aggregate, &mut call.params.args, call.params.distinct)
                }
                _ => return Ok(Transformed::no(expr)),
            },
            _ => return Ok(Transformed::no(expr)),
        };
        let Some(function) = written(aggregate) else {
            return Ok(Transformed::no(expr));
        };
        let bound = bind(function, arguments, distinct, schema);
        let (spec, columns) = bound.map_err(|error| refusal(function, error))?;
        *arguments = columns.into_iter().chain([spec.to_literal()?]).collect();
        *aggregate = Arc::new(Bound::of(&spec).into());
        Ok(Transformed::yes(expr))
    }
}

fn written(aggregate: &AggregateUDF) -> Option<&'static Function> {
    aggregate
        .inner()
        .downcast_ref::<Written>()
        .map(|written| written.0)
}

fn bind(
    function: &'static Function,
    arguments: &[Expr],
    distinct: bool,
    schema: &DFSchema,
) -> Result<(Spec, Vec<Expr>)> {
    if distinct {
        invalid!("DISTINCT would score each combination of values once, not each row; remove it");
    }
    guards::argument_order(function, arguments)?;
    let matched = matched(function, arguments, |last| fields(last, schema))?;
    guards::constant_truth(&matched)?;

    let mut options = Options::default();
    let mut types = Vec::new();
    for (parameter, value) in &matched {
        match (&parameter.kind, value.get_type(schema)) {
            (_, Err(error)) => return Err(Error::Invalid(error.message().into())),
            (Kind::Column(_), Ok(kind)) => types.push((*parameter, kind)),
            _ => match constant(value, schema) {
                Some(constant) => options.set(parameter, constant)?,
                None => invalid!(
                    "{} must be a constant, not {}",
                    parameter.name,
                    names::plain(value)
                ),
            },
        }
    }
    let types = checked_types(function, &types)?;
    let listed = types.items().is_some();
    let call = Call {
        function,
        options,
        listed,
    };
    guards::option_mix(&call, &types)?;

    let binary = reads_binary_labels(&call, &types);
    let spec = Spec {
        summary: summary_kind(&call, binary),
        binary,
        columns: columns(&matched)
            .map(|(role, _, expr)| (role, names::plain(expr)))
            .collect(),
        calls: vec![call],
    };
    Ok((
        spec,
        columns(&matched).map(|(.., expr)| expr.clone()).collect(),
    ))
}

fn reads_binary_labels(call: &Call, types: &Types) -> bool {
    match call.formula() {
        _ if call.listed => false,
        formula if formula.reads_confusion() => {
            call.is_binary() || call.options.has(&POSITIVE) || types.has_boolean_labels()
        }
        Formula::Retrieval(_) => call
            .function
            .arguments()
            .iter()
            .all(|a| a.name != RELEVANCE.name),
        formula => !matches!(formula.terms(), [Term::Numbers(_) | Term::Ranks(_), ..]),
    }
}

/// The cheapest summary that serves the call.
fn summary_kind(call: &Call, binary: bool) -> SummaryKind {
    let paired = call.function.is_test();
    match call.formula() {
        Formula::Count(_)
        | Formula::Share(..)
        | Formula::Confusion(_)
        | Formula::ConfusionRows(..) => match binary {
            true if !paired => SummaryKind::Counts,
            false if !paired && !call.needs_cells() => SummaryKind::Classes,
            _ => SummaryKind::Cells,
        },
        Formula::Gap(..) | Formula::GroupRows(..) => SummaryKind::Cells,
        Formula::Roc(_) | Formula::RocRows(..) if paired => SummaryKind::PairedScores,
        Formula::Roc(_) | Formula::RocRows(..) if call.listed => SummaryKind::RankedClasses,
        Formula::Roc(_) | Formula::RocRows(..) => SummaryKind::Ranked,
        Formula::Retrieval(_) => SummaryKind::Retrieved,
        Formula::Bins(_) | Formula::BinRows(..) => SummaryKind::Bins,
        Formula::Mean(term) | Formula::RootMean(term) | Formula::Moments([term, ..], _) => {
            match term {
                Term::Numbers(_) => SummaryKind::Errors,
                Term::Probabilities(..) => SummaryKind::Losses,
                Term::Ranks(_) => SummaryKind::Ranks,
            }
        }
        Formula::Moments([], _) => SummaryKind::Errors,
    }
}

/// The fields of any expression whose type is a struct.
fn fields(expr: &Expr, schema: &DFSchema) -> Option<Vec<(String, Expr)>> {
    let DataType::Struct(fields) = expr.get_type(schema).ok()? else {
        return None;
    };
    let field = |name: &String| (name.clone(), get_field(expr.clone(), name.as_str()));
    names::named_fields(expr).or_else(|| Some(fields.iter().map(|f| field(f.name())).collect()))
}

fn constant(expr: &Expr, schema: &DFSchema) -> Option<Constant> {
    if let Some(value) = expr.as_literal() {
        return from_scalar(value);
    }
    let context = SimplifyContext::builder().with_schema(Arc::new(schema.clone()));
    let simplifier = ExprSimplifier::new(context.build());
    let folded = simplifier
        .simplify(simplifier.coerce(expr.clone(), schema).ok()?)
        .ok()?;
    from_scalar(folded.unalias().as_literal()?)
}

fn from_scalar(value: &ScalarValue) -> Option<Constant> {
    let item =
        |array: &dyn Array, index| from_scalar(&ScalarValue::try_from_array(array, index).ok()?);
    let list =
        |items: Vec<Option<Constant>>| items.into_iter().collect::<Option<_>>().map(Constant::List);
    match (value, value.data_type()) {
        _ if value.is_null() => None,
        (ScalarValue::Boolean(flag), _) => flag.map(Constant::Flag),
        (ScalarValue::Dictionary(_, value), _) => from_scalar(value),
        (ScalarValue::Struct(fields), _) => {
            list(fields.columns().iter().map(|c| item(c, 0)).collect())
        }
        (_, kind) if item_type(&kind).is_some() => {
            let rows = ScalarValue::convert_array_to_scalar_vec(&value.to_array().ok()?).ok()?;
            list(
                rows.into_iter()
                    .flatten()
                    .flatten()
                    .map(|item| from_scalar(&item))
                    .collect(),
            )
        }
        (_, kind) if kind.is_integer() => value.to_string().parse().ok().map(Constant::Whole),
        // By way of its digits, a Float32 or decimal 0.1 is the 0.1 that was meant.
        (_, kind) if kind.is_numeric() => {
            let digits = value.cast_to(&DataType::Utf8).ok()?.to_string();
            digits
                .parse()
                .ok()
                .map(|number: f64| Constant::Real(number.to_bits()))
        }
        _ => Some(Constant::Text(value.to_string())),
    }
}
