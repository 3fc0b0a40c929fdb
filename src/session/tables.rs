//! Files and record batches as tables.

use std::sync::Arc;

use datafusion::common::TableReference;
use datafusion::datasource::MemTable;

use crate::{Result, Session, Table};

impl Session {
    /// Makes a file, folder or glob the table `name`.
    pub async fn register_file(&self, name: &str, path: &str) -> Result<()> {
        let name = TableReference::bare(name);
        if path.ends_with(".parquet") {
            self.context
                .register_parquet(name, path, Default::default())
                .await?;
        } else {
            self.context
                .register_csv(name, path, Default::default())
                .await?;
        }
        Ok(())
    }

    /// Makes Arrow data the table `name`, without copying it.
    pub fn register_table(&self, name: &str, table: Table) -> Result<()> {
        let table = MemTable::try_new(table.schema, vec![table.batches])?;
        self.context
            .register_table(TableReference::bare(name), Arc::new(table))?;
        Ok(())
    }
}
