//! The tables of files that one statement names, as the files are now.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{DynamicFileCatalog, TableProvider, UrlTableFactory};
use datafusion::common::plan_err;
use datafusion::common::tree_node::Transformed;
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser::Statement;
use datafusion::sql::planner::object_name_to_table_reference;

use super::Files;
use super::options::Source;
use super::plans::{self, as_file_table};
use super::sql::{Parameters, tables_read};
use super::table::FileTable;

/// The tables that were opened for one statement. Each is listed once.
pub type Opened = HashMap<Source, Arc<FileTable>>;

/// The tables that exist for one statement only.
#[derive(Debug)]
struct Paths(HashMap<String, Arc<dyn TableProvider>>);

#[async_trait]
impl UrlTableFactory for Paths {
    async fn try_new(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        Ok(self.0.get(name).cloned())
    }
}

impl Files {
    /// Opens the files that a statement names, or that its tables and views stand for, and leaves
    /// them in the catalog of `state`.
    pub async fn bind(
        &self,
        statement: &mut Statement,
        state: &mut SessionState,
        parameters: &Parameters,
    ) -> Result<Opened> {
        let (mut opened, mut paths) = (Opened::new(), HashMap::new());
        for (name, source) in tables_read(statement, state, parameters)? {
            let folds_case = state.config_options().sql_parser.enable_ident_normalization;
            let reference = object_name_to_table_reference(name, folds_case)?;
            let name = reference.table();
            let Ok(schema) = state.schema_for_ref(reference.clone()) else {
                continue;
            };
            if let Some(known) = schema.table(name).await? {
                if let Some(fresh) = self.refreshed(known, state, &mut opened).await? {
                    schema.deregister_table(name)?;
                    schema.register_table(name.into(), fresh)?;
                }
            } else if let Some(source) = source {
                paths.insert(
                    name.into(),
                    self.open_once(&source, state, &mut opened).await? as _,
                );
            }
        }
        if !paths.is_empty() {
            let catalog =
                DynamicFileCatalog::new(state.catalog_list().clone(), Arc::new(Paths(paths)));
            state.register_catalog_list(Arc::new(catalog));
        }
        Ok(opened)
    }

    async fn open_once(
        &self,
        source: &Source,
        state: &SessionState,
        opened: &mut Opened,
    ) -> Result<Arc<FileTable>> {
        if !opened.contains_key(source) {
            opened.insert(source.clone(), self.open(source, state).await?);
        }
        Ok(opened[source].clone())
    }

    /// A table or a view with the files as they are now, if it does not have them.
    async fn refreshed(
        &self,
        known: Arc<dyn TableProvider>,
        state: &SessionState,
        opened: &mut Opened,
    ) -> Result<Option<Arc<dyn TableProvider>>> {
        if let Some(old) = as_file_table(known.clone()) {
            let new = self.open_once(&old.source, state, opened).await?;
            return Ok((!Arc::ptr_eq(&old, &new)).then_some(new as _));
        }
        let Some(view) = known.downcast_ref::<ViewTable>() else {
            return Ok(None);
        };
        let mut is_stale = false;
        for (old, columns) in plans::tables(view.logical_plan())? {
            let new = self.open_once(&old.source, state, opened).await?;
            if !Arc::ptr_eq(&old, &new) {
                // The view's plan holds the old types, so the new files must fit them.
                let (new, _) = self.settle(new, &columns, state).await?;
                if new.schema() != old.schema() {
                    let name = &old.source.paths[0];
                    return plan_err!(
                        "the columns of {name} have changed since a view of it was created; drop the view and create it again"
                    );
                }
                opened.insert(old.source.clone(), new);
                is_stale = true;
            }
        }
        if !is_stale {
            return Ok(None);
        }
        let plan = view
            .logical_plan()
            .clone()
            .transform_up_with_subqueries(|mut node| {
                if let LogicalPlan::TableScan(scan) = &mut node
                    && let Some(old) = plans::scanned(scan)
                {
                    scan.source = provider_as_source(opened[&old.source].clone());
                }
                Ok(Transformed::yes(node))
            })?;
        Ok(Some(Arc::new(ViewTable::new(
            plan.data,
            view.definition().cloned(),
        ))))
    }
}
