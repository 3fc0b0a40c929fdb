//! The arguments of one call.

use datafusion::execution::SessionState;
use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Value,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::Token;
use itertools::Itertools;

use super::refusal;
use crate::Result;
use crate::metrics::{Direction, Metric, find};
use crate::quoting::{quoted_name, text_literal};
use crate::syntax::{named_argument, table_names};

const USAGE: &str = "takes a table, a metric and columns, as in \
                     worst_slices('preds', 'f1(p, y)', ['region', 'age'], depth => 2, min_rows => 50)";
const MOST_COLUMNS: usize = 60;

pub struct Request {
    /// A table's name, or a path.
    pub table: String,
    pub metric: &'static Metric,
    /// The call of the metric's `_ci` twin.
    pub interval: String,
    pub columns: Vec<String>,
    pub depth: usize,
    pub min_rows: usize,
}

fn text(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Value(value) => value.value.clone().into_string(),
        _ => None,
    }
}

fn whole(name: &str, expr: &Expr) -> Result<usize> {
    let number = match expr {
        Expr::Value(value) if matches!(value.value, Value::Number(..)) => {
            value.to_string().parse().ok()
        }
        _ => None,
    };
    let refusal = || {
        refusal(format!(
            "{name} must be a whole number, 1 or more, not {expr}"
        ))
    };
    number.filter(|&number| number > 0).ok_or_else(refusal)
}

impl Request {
    pub fn new(arguments: &[FunctionArg]) -> Result<Self> {
        let (mut positional, mut depth, mut min_rows) = (Vec::new(), 2, 30);
        for argument in arguments {
            match (named_argument(argument), argument) {
                (Some((name, value)), _) => match name.as_str() {
                    "depth" => depth = whole(&name, value)?,
                    "min_rows" => min_rows = whole(&name, value)?,
                    _ => {
                        return Err(refusal(format!(
                            "has no option {name}; its options are depth, min_rows"
                        )));
                    }
                },
                (_, FunctionArg::Unnamed(FunctionArgExpr::Expr(value))) => positional.push(value),
                _ => return Err(refusal(USAGE)),
            }
        }
        let [table, call, Expr::Array(columns)] = positional[..] else {
            return Err(refusal(USAGE));
        };
        let columns: Option<Vec<_>> = columns.elem.iter().map(text).collect();
        let (Some(table), Some(call), Some(columns)) = (text(table), text(call), columns) else {
            return Err(refusal(USAGE));
        };
        let columns = columns.into_iter().unique().collect_vec();
        if !(1..=MOST_COLUMNS).contains(&columns.len()) {
            return Err(refusal(format!("takes from 1 to {MOST_COLUMNS} columns")));
        }
        let (metric, interval) = interval_of(call.trim())?;
        Ok(Self {
            table,
            metric,
            interval,
            columns,
            depth,
            min_rows,
        })
    }

    pub fn table_sql(&self, state: &SessionState) -> String {
        let tables = table_names(state);
        let alike = tables
            .iter()
            .filter(|name| name.to_lowercase() == self.table.to_lowercase());
        match alike.max_by_key(|name| **name == self.table) {
            Some(name) => quoted_name(name),
            None => text_literal(&self.table),
        }
    }
}

/// Checks that the text is one call of a metric and nothing more, since it goes into a query.
fn interval_of(call: &str) -> Result<(&'static Metric, String)> {
    let parsed = Parser::new(&GenericDialect)
        .try_with_sql(call)
        .and_then(|mut parser| {
            let expr = parser.parse_expr()?;
            parser.expect_token(&Token::EOF).map(|_| expr)
        });
    let (name, arguments) = call.split_once('(').unwrap_or_default();
    let function = find(name.trim()).filter(|function| function.twin.is_none());
    let (Ok(Expr::Function(parsed)), Some(function)) = (parsed, function) else {
        return Err(refusal(format!(
            "{} is not a call of a metric, such as 'f1(p, y)'",
            text_literal(call)
        )));
    };
    let (name, metric) = (function.name(), function.metric);
    if metric.interval.is_none() || metric.better == Direction::Neither || parsed.over.is_some() {
        return Err(refusal(format!(
            "needs a metric with an interval and a worse direction, which {call} is not"
        )));
    }
    let is_level = |argument| named_argument(argument).is_some_and(|(name, _)| name == "level");
    if matches!(&parsed.args, FunctionArguments::List(list) if list.args.iter().any(is_level)) {
        return Err(refusal(
            "its intervals are always at 95%, so the metric takes no level",
        ));
    }
    Ok((metric, format!("{name}_ci({arguments}")))
}
