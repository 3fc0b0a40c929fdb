//! What evalql adds to DataFusion's SQL, as rewrites of the parsed statement.

mod arithmetic;
mod calls;
mod floats;
mod parse;
mod projection;
mod scope;
pub mod walk;

use std::sync::LazyLock;

use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{Signature, Volatility};
use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{self, Cte, Query, Select, SetExpr};
use futures::FutureExt;
use futures::future::BoxFuture;

pub use arithmetic::Arithmetic;
pub use calls::named_argument;
pub use floats::{FloatComparisons, NanAbove};
pub use parse::parse;
pub use scope::table_names;

use self::scope::{Scope, find_table};

/// Of the functions that rewrites wrap around an expression.
pub static ONE_ARGUMENT: LazyLock<Signature> =
    LazyLock::new(|| Signature::any(1, Volatility::Immutable));

pub async fn rewrite(statement: &mut Statement, state: &SessionState) -> Result<()> {
    match walk::explained(statement) {
        Statement::Statement(statement) => {
            if let ast::Statement::ExplainTable { table_name, .. } = &mut **statement {
                find_table(table_name, &[], state)?;
            }
            rewrite_children(&mut **statement, &[], state).await
        }
        Statement::CopyTo(copy) => {
            copy.partitioned_by.iter_mut().for_each(unquote);
            if copy.target.ends_with(".jsonl") || copy.target.ends_with(".ndjson") {
                copy.stored_as.get_or_insert("JSON".into());
            }
            match &mut copy.source {
                CopyToSource::Query(query) => rewrite_query(query, &[], state).await,
                CopyToSource::Relation(name) => find_table(name, &[], state),
            }
        }
        _ => Ok(()),
    }
}

/// The parser leaves the quotes on the names in `PARTITIONED BY`.
fn unquote(name: &mut String) {
    if let Some(inner) = name
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        *name = inner.replace("\"\"", "\"");
    }
}

/// The queries that `WITH` has named, and whether each may refer to itself.
type Named = [(Cte, bool)];

async fn rewrite_children(
    node: &mut (impl ast::VisitMut + Send),
    named: &Named,
    state: &SessionState,
) -> Result<()> {
    let mut children = walk::take_queries(node);
    for child in &mut children {
        rewrite_query(child, named, state).await?;
    }
    walk::restore_queries(node, children);
    Ok(())
}

/// Works from the inside out, since a query's names depend on the columns of those within it.
fn rewrite_query<'a>(
    query: &'a mut Query,
    outer: &'a Named,
    state: &'a SessionState,
) -> BoxFuture<'a, Result<()>> {
    async move {
        let mut named = outer.to_vec();
        if let Some(with) = &mut query.with {
            for cte in &mut with.cte_tables {
                rewrite_query(&mut cte.query, &named, state).await?;
                named.push((cte.clone(), with.recursive));
            }
        }
        for select in selects(&mut query.body) {
            projection::name_columns(select)?;
        }
        rewrite_children(&mut query.body, &named, state).await?;
        rewrite_children(&mut query.order_by, &named, state).await?;

        let mut first = None;
        for select in selects(&mut query.body) {
            let scope = Scope::of(select, &named, state).await?;
            scope.resolve_select(select)?;
            calls::rewrite(select, &scope, state)?;
            first.get_or_insert(scope);
        }
        let scope = first.unwrap_or_default();
        scope.resolve_order(&mut query.order_by)?;
        calls::rewrite(&mut query.order_by, &scope, state)?;
        projection::order_by_names(query);
        projection::name_subqueries(query)
    }
    .boxed()
}

/// The selects of a body, in order, without those of queries in parentheses.
fn selects(body: &mut SetExpr) -> Vec<&mut Select> {
    let (mut selects, mut pending) = (Vec::new(), vec![body]);
    while let Some(next) = pending.pop() {
        match next {
            SetExpr::Select(select) => selects.push(&mut **select),
            SetExpr::SetOperation { left, right, .. } => {
                pending.extend([&mut **right, &mut **left])
            }
            _ => {}
        }
    }
    selects
}
