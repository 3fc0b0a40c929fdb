//! Calls as readable SQL. Different calls must get different names, or their columns collide.

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr::WindowFunctionParams;
use datafusion::prelude::Expr;
use datafusion::sql::unparser::expr_to_sql;
use itertools::Itertools;

pub fn call(function: &str, arguments: &[Expr], filter: Option<&Expr>) -> String {
    let argument = |argument| match named_fields(argument) {
        Some(fields) => fields
            .iter()
            .map(|(name, value)| format!("{name} => {}", sql(value)))
            .join(", "),
        None => sql(argument),
    };
    let filter = filter.map(|filter| format!(" FILTER (WHERE {})", sql(filter)));
    let arguments = arguments.iter().map(argument).join(", ");
    format!("{function}({arguments}){}", filter.unwrap_or_default())
}

pub fn window(call: &WindowFunctionParams) -> String {
    let partitions = call.partition_by.iter().map(sql).join(", ");
    let order = call.order_by.iter().join(", ");
    let clauses = [("PARTITION BY", partitions), ("ORDER BY", order)].into_iter();
    let clauses = clauses.filter(|(_, list)| !list.is_empty());
    let clauses = clauses
        .map(|(keywords, list)| format!("{keywords} {list} "))
        .join("");
    format!(" OVER ({clauses}{})", call.window_frame)
}

/// An expression as its author would know it, without the names of tables.
pub fn plain(expr: &Expr) -> String {
    sql(&unqualified(expr))
}

pub fn unqualified(expr: &Expr) -> Expr {
    let unqualified = expr.clone().transform(|expr| match expr {
        Expr::Column(column) => Ok(Transformed::yes(
            Column::new_unqualified(column.name).into(),
        )),
        // A function that goes by its argument's name was put there by a rewrite.
        Expr::ScalarFunction(ref call)
            if matches!(&call.args[..], [only] if same_name(only, &expr)) =>
        {
            Ok(Transformed::yes(call.args[0].clone()))
        }
        Expr::Cast(cast) if matches!(*cast.expr, Expr::Literal(..)) => Ok(Transformed::yes(*cast.expr)),
        other => Ok(Transformed::no(other)),
    });
    unqualified.map_or_else(|_| expr.clone(), |unqualified| unqualified.data)
}

fn same_name(a: &Expr, b: &Expr) -> bool {
    a.schema_name().to_string() == b.schema_name().to_string()
}

fn sql(expr: &Expr) -> String {
    match expr {
        Expr::Column(column) => column.quoted_flat_name(),
        Expr::ScalarSubquery(_) => expr.schema_name().to_string(),
        _ => expr_to_sql(expr).map_or_else(|_| expr.to_string(), |sql| sql.to_string()),
    }
}

/// The fields of a struct that is written out, as `{weight: w}`.
pub fn named_fields(expr: &Expr) -> Option<Vec<(String, Expr)>> {
    match expr {
        Expr::ScalarFunction(call) if call.name() == "named_struct" => {
            let field = |(name, value): (&Expr, &Expr)| {
                Some((name.as_literal()?.try_as_str()??.to_owned(), value.clone()))
            };
            call.args.iter().tuples().map(field).collect()
        }
        _ => None,
    }
}
