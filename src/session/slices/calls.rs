//! Finding the calls in a statement, and putting their answers in their places.

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::datasource::MemTable;
use datafusion::execution::SessionState;
use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{self, ObjectName, Query, TableFactor, VisitMut, VisitorMut};
use futures::FutureExt;
use futures::future::BoxFuture;

use super::request::Request;
use super::{NAME, refusal};
use crate::syntax::walk::{explained, finished, flow};
use crate::{Error, Result, Session};

impl Session {
    /// Answers each call in a statement, and gives `state` the answers as tables.
    pub(in crate::session) fn find_slices<'a>(
        &'a self,
        statement: &'a mut Statement,
        state: &'a mut SessionState,
    ) -> BoxFuture<'a, Result<()>> {
        async move {
            let mut calls = Calls::default();
            let visited = match explained(statement) {
                Statement::Statement(statement) => statement.visit(&mut calls),
                Statement::CopyTo(copy) => match &mut copy.source {
                    CopyToSource::Query(query) => query.visit(&mut calls),
                    CopyToSource::Relation(_) => ControlFlow::Continue(()),
                },
                _ => ControlFlow::Continue(()),
            };
            finished(visited)?;
            for (index, request) in calls.requests.iter().enumerate() {
                let ranking = self.worst_slices(request, state).await?;
                let table = MemTable::try_new(ranking.schema(), vec![vec![ranking]])?;
                state.register_udtf(&answer_name(index), Arc::new(Answer(Arc::new(table))));
            }
            Ok(())
        }
        .boxed()
    }
}

fn answer_name(index: usize) -> String {
    format!("{NAME}_{index}")
}

/// Collects the calls, and leaves in the place of each a call for its answer.
#[derive(Default)]
struct Calls {
    requests: Vec<Request>,
    named_queries: Vec<String>,
    in_view: bool,
}

impl VisitorMut for Calls {
    type Break = Error;

    fn pre_visit_statement(&mut self, statement: &mut ast::Statement) -> ControlFlow<Error> {
        self.in_view |= matches!(statement, ast::Statement::CreateView(_));
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<Error> {
        let named = query.with.iter().flat_map(|with| &with.cte_tables);
        self.named_queries
            .extend(named.map(|cte| cte.alias.name.value.to_lowercase()));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<Error> {
        if let TableFactor::Table {
            name,
            args: Some(call),
            ..
        } = table
            && name.to_string().eq_ignore_ascii_case(NAME)
        {
            let request = match Request::new(&std::mem::take(&mut call.args)) {
                Ok(_) if self.in_view => Err(refusal(
                    "a view of it would go stale; use CREATE TABLE … AS",
                )),
                Ok(request) if self.named_queries.contains(&request.table.to_lowercase()) => {
                    Err(refusal(format!(
                        "cannot read {} from WITH; make it a view",
                        request.table
                    )))
                }
                other => other,
            };
            *name = ObjectName::from(vec![answer_name(self.requests.len()).as_str().into()]);
            self.requests.push(flow(request)?);
        }
        ControlFlow::Continue(())
    }
}

#[derive(Debug)]
struct Answer(Arc<MemTable>);

impl TableFunctionImpl for Answer {
    fn call_with_args(
        &self,
        _: TableFunctionArgs,
    ) -> datafusion::error::Result<Arc<dyn TableProvider>> {
        Ok(Arc::clone(&self.0) as _)
    }
}
