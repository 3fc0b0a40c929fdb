//! Files and record batches as tables.

use std::sync::Arc;

use datafusion::common::TableReference;
use datafusion::datasource::MemTable;
use datafusion::error::DataFusionError;
use datafusion::logical_expr::{DdlStatement, LogicalPlan};
use itertools::Itertools;

use crate::files::{Source, is_unreadable, plans};
use crate::{Result, Session, Table, syntax};

impl Session {
    /// Makes a file, folder or glob the table `name`. The path may be in S3, or `-` for standard input.
    ///
    /// Each statement reads the files as they are when it starts.
    pub async fn register_file(&self, name: &str, path: &str) -> Result<()> {
        let table = self
            .files
            .open(&Source::at(path), &self.context.state())
            .await?;
        self.context
            .register_table(TableReference::bare(name), table)?;
        Ok(())
    }

    /// Makes Arrow data the table `name`, without copying it.
    pub fn register_table(&self, name: &str, table: Table) -> Result<()> {
        // Threads share out whole batches, and a NumPy array comes as one.
        const ROWS: usize = 1 << 16;
        let slices = table.batches.iter().flat_map(|batch| {
            let starts = (0..batch.num_rows()).step_by(ROWS);
            starts.map(|start| batch.slice(start, ROWS.min(batch.num_rows() - start)))
        });
        let table = MemTable::try_new(table.schema, vec![slices.collect()])?;
        self.context
            .register_table(TableReference::bare(name), Arc::new(table))?;
        Ok(())
    }

    /// Takes what there is to tell about the files opened so far, such as that one has no header.
    pub fn take_notices(&self) -> Vec<String> {
        self.files.take_notices()
    }

    /// Whether the file at `path` is part of any table that was opened so far.
    pub fn has_read(&self, path: &str) -> bool {
        self.files.has_read(path)
    }

    /// Makes the types that a plan reads fit every row, and tells whether that changed any.
    pub(super) async fn settle(&self, plan: &LogicalPlan) -> Result<bool> {
        let state = self.context.state();
        let mut tables = plans::tables(plan)?;
        // A stored plan holds the types of all columns, even those that it does not use.
        let is_stored = matches!(
            plan,
            LogicalPlan::Ddl(DdlStatement::CreateView(_)) | LogicalPlan::Statement(_)
        );
        if !is_stored
            && !tables.is_empty()
            && let Ok(optimised) = state.optimize(plan)
        {
            tables = plans::tables(&optimised)?;
        }
        Ok(self.files.settle_all(tables, &state).await?)
    }

    /// Does the same for the columns that `sql` mentions, if their types may have caused `error`.
    pub(super) async fn settle_named(&self, sql: &str, error: &DataFusionError) -> Result<bool> {
        let is_misspelt =
            matches!(error, DataFusionError::Plan(text) if text.starts_with("Invalid function"));
        if is_misspelt || is_unreadable(error) {
            return Ok(false);
        }
        let mut state = self.context.state();
        let parameters = self.parameters.read().clone();
        let opened = self
            .files
            .bind(&mut syntax::parse(sql, &state)?, &mut state, &parameters)
            .await?;
        let is_about_names = matches!(error, DataFusionError::SchemaError(..));
        let sql = sql.to_lowercase();
        let tables = opened
            .into_values()
            .filter(|table| !is_about_names || table.may_gain_columns());
        let tables = tables.map(|table| {
            let columns = table
                .names()
                .positions(|name| sql.contains(&name.to_lowercase()))
                .collect();
            (table, columns)
        });
        Ok(self.files.settle_all(tables.collect(), &state).await?)
    }
}
