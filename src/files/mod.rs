//! Paths and file dialects into tables.

mod catalog;
mod columnar;
mod constants;
mod failure;
mod format;
mod input;
mod listing;
mod options;
pub mod plans;
mod pruning;
mod reader;
mod scan;
mod sql;
mod store;
mod table;
mod text;
mod textual;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider, TableProviderFactory};
use datafusion::error::Result;
use datafusion::logical_expr::CreateExternalTable;
use datafusion::prelude::SessionContext;
use itertools::Itertools;
use parking_lot::Mutex;

pub use failure::{Unreadable, is_unreadable};
use format::Format;
#[cfg(feature = "cli")]
pub use format::without_compression;
pub use listing::local_path;
use listing::{Listing, Pipes};
pub use options::Source;
pub use pruning::KeepNan;
pub use scan::TextScan;
pub use store::{Stores, check_no_credentials};
use table::FileTable;

/// What a session knows of the files that it has read.
#[derive(Debug, Default)]
pub struct Files {
    /// Each is good for as long as its files stay the same.
    tables: Mutex<HashMap<Source, Arc<FileTable>>>,
    pipes: Pipes,
    notices: Mutex<Vec<String>>,
}

impl Files {
    /// The files of a context, whose `CREATE EXTERNAL TABLE` then comes here too.
    pub fn of(context: &SessionContext) -> Arc<Self> {
        let files = Arc::<Self>::default();
        let factory = |(kind, format): (&str, Format)| {
            (kind.into(), Arc::new(External(files.clone(), format)) as _)
        };
        *context.state_ref().write().table_factories_mut() =
            sql::STORED_AS.into_iter().map(factory).collect();
        files
    }

    /// The table of the files that `source` stands for now.
    pub async fn open(&self, source: &Source, state: &dyn Session) -> Result<Arc<FileTable>> {
        let listing = Listing::new(source, &self.pipes, state.runtime_env()).await?;
        if let Some(known) = self
            .tables
            .lock()
            .get(source)
            .filter(|known| *known.listing == listing)
        {
            return Ok(known.clone());
        }
        let table = FileTable::open(source.clone(), listing, state).await?;
        self.notices.lock().extend(table.notices());
        Ok(self.remember(table))
    }

    /// Makes the types of some columns fit every row, and tells whether plans must be made again.
    pub async fn settle_all(
        &self,
        tables: Vec<(Arc<FileTable>, Vec<usize>)>,
        state: &dyn Session,
    ) -> Result<bool> {
        let mut any_differs = false;
        for scans in tables
            .into_iter()
            .into_group_map_by(|(table, _)| table.source.clone())
            .into_values()
        {
            let columns = scans
                .iter()
                .flat_map(|(_, columns)| columns)
                .copied()
                .unique()
                .collect_vec();
            any_differs |= self.settle(scans[0].0.clone(), &columns, state).await?.1;
        }
        Ok(any_differs)
    }

    async fn settle(
        &self,
        table: Arc<FileTable>,
        columns: &[usize],
        state: &dyn Session,
    ) -> Result<(Arc<FileTable>, bool)> {
        Ok(match table.survey(columns, state).await? {
            Some((surveyed, differs)) => (self.remember(surveyed), differs),
            None => (table, false),
        })
    }

    fn remember(&self, table: FileTable) -> Arc<FileTable> {
        let table = Arc::new(table);
        self.tables
            .lock()
            .insert(table.source.clone(), table.clone());
        table
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock())
    }

    pub fn has_read(&self, path: &str) -> bool {
        self.tables
            .lock()
            .values()
            .any(|table| table.listing.holds(path))
    }
}

#[derive(Debug)]
struct External(Arc<Files>, Format);

#[async_trait]
impl TableProviderFactory for External {
    async fn create(
        &self,
        state: &dyn Session,
        command: &CreateExternalTable,
    ) -> Result<Arc<dyn TableProvider>> {
        Ok(self.0.open(&sql::external(command, self.1)?, state).await?)
    }
}
