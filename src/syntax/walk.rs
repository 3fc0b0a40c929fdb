//! Ways through the syntax tree.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::error::{DataFusionError, Result};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    Expr, Query, SetExpr, TableFactor, Values, VisitMut, VisitorMut, visit_expressions_mut,
};

/// The statement itself, or the one that it explains.
pub fn explained(mut statement: &mut Statement) -> &mut Statement {
    while let Statement::Explain(explain) = statement {
        statement = &mut explain.statement;
    }
    statement
}

/// Visits every expression, the innermost first.
pub fn expressions(
    node: &mut impl VisitMut,
    mut visit: impl FnMut(&mut Expr) -> Result<()>,
) -> Result<()> {
    finished(visit_expressions_mut(node, |expr| flow(visit(expr))))
}

/// Visits every table in `FROM`, but not those of queries within.
pub fn tables(
    node: &mut impl VisitMut,
    visit: impl FnMut(&mut TableFactor) -> Result<()>,
) -> Result<()> {
    struct Tables<F>(F);
    impl<F: FnMut(&mut TableFactor) -> Result<()>> VisitorMut for Tables<F> {
        type Break = DataFusionError;

        fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<Self::Break> {
            flow(self.0(table))
        }
    }
    let queries = take_queries(node);
    let visited = node.visit(&mut Tables(visit));
    restore_queries(node, queries);
    finished(visited)
}

pub fn flow<T, E>(result: Result<T, E>) -> ControlFlow<E, T> {
    result.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

pub fn finished<E>(flow: ControlFlow<E>) -> Result<(), E> {
    flow.break_value().map_or(Ok(()), Err)
}

/// Takes out the outermost queries within a node, and leaves empty ones in their places.
pub fn take_queries(node: &mut impl VisitMut) -> Vec<Query> {
    struct Take(Vec<Query>);
    impl VisitorMut for Take {
        type Break = Infallible;

        fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
            let nothing = Values {
                explicit_row: false,
                value_keyword: false,
                rows: Vec::new(),
            };
            self.0.push(std::mem::replace(
                query,
                self::query(SetExpr::Values(nothing)),
            ));
            ControlFlow::Continue(())
        }
    }
    let mut take = Take(Vec::new());
    let ControlFlow::Continue(()) = node.visit(&mut take);
    take.0
}

pub fn restore_queries(node: &mut impl VisitMut, queries: Vec<Query>) {
    struct Restore(std::vec::IntoIter<Query>);
    impl VisitorMut for Restore {
        type Break = Infallible;

        fn post_visit_query(&mut self, empty: &mut Query) -> ControlFlow<Infallible> {
            if let Some(query) = self.0.next() {
                *empty = query;
            }
            ControlFlow::Continue(())
        }
    }
    let ControlFlow::Continue(()) = node.visit(&mut Restore(queries.into_iter()));
}

pub fn query(body: SetExpr) -> Query {
    Query {
        with: None,
        body: Box::new(body),
        order_by: None,
        limit_clause: None,
        fetch: None,
        locks: Vec::new(),
        for_clause: None,
        settings: None,
        format_clause: None,
        pipe_operators: Vec::new(),
    }
}
