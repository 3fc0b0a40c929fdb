//! The columns of a select: `f(…).*` spread, and each computed one named as it was typed.

use std::hash::BuildHasher;

use datafusion::common::plan_err;
use datafusion::error::Result;
use datafusion::sql::sqlparser::ast::{
    AccessExpr, Distinct, Expr, Ident, OrderByKind, Query, Select, SelectFlavor, SelectItem,
    SetExpr, VisitMut,
};
use foldhash::quality::FixedState;

use super::calls::{call, function_name, shape_of, text};
use super::walk;
use crate::metrics::Shape;
use crate::naming::Names;

/// Each field repeats the call, so spreads within spreads multiply.
const MOST_INNER_SPREADS: usize = 2;

pub fn name_columns(select: &mut Select) -> Result<()> {
    // The engine gives a bare `FROM t` no columns, and panics if it is a scalar subquery.
    if select.flavor == SelectFlavor::FromFirstNoSelect {
        select.flavor = SelectFlavor::Standard;
        select.projection = vec![SelectItem::Wildcard(Default::default())];
    } else if select.projection.is_empty() {
        return plan_err!("SELECT needs at least one column");
    }
    let mut names = Names::new(select.projection.iter().filter_map(given_name));
    let mut named = |expr, name: &str| SelectItem::ExprWithAlias {
        expr,
        alias: Ident::with_quote('"', names.fresh(name)),
    };
    for item in std::mem::take(&mut select.projection) {
        let unnamed = given_name(&item).is_none();
        match item {
            SelectItem::UnnamedExpr(expr) if unnamed => match spread(&expr)? {
                Some(fields) => select
                    .projection
                    .extend(fields.into_iter().map(|(name, field)| named(field, name))),
                // Over a struct, `unnest` makes several columns.
                None if function_name(&expr).as_deref() == Some("unnest") => {
                    select.projection.push(SelectItem::UnnamedExpr(expr));
                }
                None => select
                    .projection
                    .push(named(expr.clone(), &expr.to_string())),
            },
            other => select.projection.push(other),
        }
    }
    Ok(())
}

/// After `DISTINCT`, DataFusion finds a key of `ORDER BY` in the result only by its name.
pub fn order_by_names(query: &mut Query) {
    let (SetExpr::Select(select), Some(OrderByKind::Expressions(keys))) = (
        &*query.body,
        query.order_by.as_mut().map(|order| &mut order.kind),
    ) else {
        return;
    };
    if select.distinct != Some(Distinct::Distinct) {
        return;
    }
    // A number is a position, and a name may be another column's alias.
    let is_computed = |key: &Expr| !matches!(key, Expr::Value(_) | Expr::Identifier(_));
    for key in keys.iter_mut().filter(|key| is_computed(&key.expr)) {
        for item in &select.projection {
            if let SelectItem::ExprWithAlias { expr, alias } = item
                && *expr == key.expr
            {
                key.expr = Expr::Identifier(alias.clone());
                break;
            }
        }
    }
}

/// DataFusion names a scalar subquery after its column alone, so two aggregates that differ only
/// in the rest of one would collide. This names the column after the whole subquery.
pub fn name_subqueries(node: &mut impl VisitMut) -> Result<()> {
    const PREFIX: &str = "subquery_";
    walk::expressions(node, |expr| {
        let Expr::Subquery(query) = expr else {
            return Ok(());
        };
        let name = format!("{PREFIX}{:x}", FixedState::default().hash_one(&query));
        let mut used = Vec::new();
        walk::expressions(query, |expr| {
            if let Expr::Identifier(name) = expr {
                used.push(name.value.to_lowercase());
            }
            Ok(())
        })?;
        if let SetExpr::Select(select) = &mut *query.body
            && let [item] = &mut select.projection[..]
        {
            let expr = match item {
                SelectItem::UnnamedExpr(expr) => expr,
                SelectItem::ExprWithAlias { expr, alias }
                    if !alias.value.starts_with(PREFIX)
                        && !used.contains(&alias.value.to_lowercase()) =>
                {
                    expr
                }
                _ => return Ok(()),
            };
            *item = SelectItem::ExprWithAlias {
                expr: expr.clone(),
                alias: Ident::new(name),
            };
        }
        Ok(())
    })
}

fn given_name(item: &SelectItem) -> Option<String> {
    let name = match item {
        SelectItem::ExprWithAlias { alias: name, .. }
        | SelectItem::UnnamedExpr(Expr::Identifier(name)) => name,
        SelectItem::UnnamedExpr(Expr::CompoundIdentifier(parts)) => parts.last()?,
        _ => return None,
    };
    Some(name.value.clone())
}

/// The `f(…)` of `f(…).*`.
fn spread_call(expr: &Expr) -> Option<&Expr> {
    let Expr::CompoundFieldAccess { root, access_chain } = expr else {
        return None;
    };
    matches!(&access_chain[..], [AccessExpr::Dot(Expr::Identifier(field))] if field.value == "*")
        .then_some(root)
}

/// Each field of `f(…).*`. DataFusion computes equal aggregates, and equal `unnest`s, once.
fn spread(expr: &Expr) -> Result<Option<Vec<(&'static str, Expr)>>> {
    let Some(mut root) = spread_call(expr).cloned() else {
        return Ok(None);
    };
    let mut inner = 0;
    walk::expressions(&mut root, |expr| {
        inner += usize::from(spread_call(expr).is_some());
        Ok(())
    })?;
    if inner > MOST_INNER_SPREADS {
        return plan_err!(
            "a call before .* may hold {MOST_INNER_SPREADS} more at most; name its subqueries in WITH"
        );
    }
    let (record, columns) = match shape_of(&root) {
        Some(Shape::Record(columns)) => (root, columns),
        Some(Shape::Rows(columns)) => (call("unnest", vec![root]), columns),
        _ => return plan_err!(".* spreads a metric that has several fields, which {root} is not"),
    };
    let field = |name| Expr::CompoundFieldAccess {
        root: Box::new(record.clone()),
        access_chain: vec![AccessExpr::Dot(text(name))],
    };
    Ok(Some(
        columns
            .iter()
            .map(|column| (column.0, field(column.0)))
            .collect(),
    ))
}
