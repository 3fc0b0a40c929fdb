//! Some files, as they were at one moment, as a table.

use std::io::Read;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::project_schema;
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use itertools::Itertools;

use super::columnar::Columnar;
use super::constants::Constants;
use super::failure::{io_failure, unreadable};
use super::format::Format;
use super::input::{Meter, Store};
use super::listing::Listing;
use super::options::{Options, Source};
use super::reader::Piece;
use super::scan::{TextPlan, TextScan};
use super::text::columns::Declared;
use super::textual::Textual;
use crate::error::hint;

#[derive(Debug)]
pub struct FileTable {
    pub source: Source,
    pub listing: Arc<Listing>,
    content: Content,
    constants: Constants,
    schema: SchemaRef,
}

#[derive(Debug)]
enum Content {
    Text(Box<Textual>),
    Columns(Columnar),
}

impl FileTable {
    pub async fn open(source: Source, listing: Listing, state: &dyn Session) -> Result<Self> {
        let store = Store::new(listing.bucket.as_deref(), state.runtime_env())?;
        let listing = Arc::new(listing);
        let format = match source.options.format {
            Some(format) => format,
            None => format(&listing, &store).await?,
        };
        let content = match format {
            Format::Parquet | Format::Arrow => {
                Content::Columns(Columnar::open(&listing, format, &source.options, state).await?)
            }
            Format::Delimited | Format::Json => {
                let options = Options {
                    format: Some(format),
                    ..source.options.clone()
                };
                let (own, listing) = (store.clone(), listing.clone());
                Content::Text(
                    store
                        .run(move || Textual::sample(&own, &listing.shards, options))
                        .await?
                        .into(),
                )
            }
        };
        let table = Self::new(source, listing, content)?;
        for (name, _) in &table.source.options.types {
            if !table.names().any(|known| known.eq_ignore_ascii_case(name)) {
                let cause = format!(
                    "no column is named {name}{}",
                    hint(name, "columns", table.names())
                );
                return Err(unreadable(&table.listing.shards[0].name, cause));
            }
        }
        Ok(table)
    }

    fn new(source: Source, listing: Arc<Listing>, content: Content) -> Result<Self> {
        let own = match &content {
            Content::Text(text) => Schema::new(text.columns.fields().collect_vec()).into(),
            Content::Columns(columnar) => columnar.schema.clone(),
        };
        let constants = Constants::new(&listing.shards, &own, &source.options)?;
        let fields = own
            .fields()
            .iter()
            .cloned()
            .chain(constants.fields.iter().cloned().map(Arc::new));
        let schema = Schema::new(fields.collect_vec()).into();
        Ok(Self {
            source,
            listing,
            content,
            constants,
            schema,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.schema
            .fields()
            .iter()
            .map(|field| field.name().as_str())
    }

    /// What the user should hear about how the files were taken.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        let mut mention = |mut names: Vec<&String>, what: &str| match (names.len(), names.pop()) {
            (_, None) => {}
            (1, Some(name)) => notices.push(format!("{name}: {what}")),
            (count, Some(name)) => notices.push(format!("{name} and {} more: {what}", count - 1)),
        };
        mention(
            self.listing.left_out.iter().collect(),
            "left out of the table",
        );
        let empty = self.listing.shards.iter().filter(|shard| shard.size == 0);
        mention(empty.map(|shard| &shard.name).collect(), "empty");
        if let Content::Text(text) = &self.content {
            let guesses = text.layout.iter().flat_map(|layout| &layout.notices);
            notices.extend(guesses.map(|notice| format!("{}: {notice}", text.first)));
        }
        notices
    }

    /// Whether rows that are yet to be seen could add a column.
    pub fn may_gain_columns(&self) -> bool {
        matches!(&self.content, Content::Text(text) if text.layout.is_none())
    }

    /// This table with types that fit every cell of some columns, unless it has them already,
    /// and whether that changes how it is read.
    pub async fn survey(
        &self,
        columns: &[usize],
        state: &dyn Session,
    ) -> Result<Option<(Self, bool)>> {
        let Content::Text(text) = &self.content else {
            return Ok(None);
        };
        let store = Store::new(self.listing.bucket.as_deref(), state.runtime_env())?;
        let own = columns
            .iter()
            .copied()
            .filter(|index| *index < text.columns.list.len())
            .collect_vec();
        let threads = state.config().target_partitions();
        let Some(surveyed) = text
            .survey(&store, &self.listing.shards, &own, threads)
            .await?
        else {
            return Ok(None);
        };
        let differs = !surveyed.reads_like(text);
        let table = Self::new(
            self.source.clone(),
            self.listing.clone(),
            Content::Text(surveyed.into()),
        )?;
        Ok(Some((table, differs)))
    }
}

/// The one format of some files, by their names or else by how the first starts.
async fn format(listing: &Listing, store: &Store) -> Result<Format> {
    let mut named = listing
        .shards
        .iter()
        .filter_map(|shard| Some((&shard.name, Format::of_name(&shard.name)?)));
    if let Some((first, format)) = named.next() {
        return match named.find(|(_, other)| *other != format) {
            None => Ok(format),
            Some((name, other)) => Err(unreadable(
                name,
                format!("this is {other} but {first} is {format}; choose one kind with a glob"),
            )),
        };
    }
    let (own, shard) = (store.clone(), listing.shards[0].clone());
    let look = move || {
        let mut start = Vec::new();
        let text = own.text(&shard, None, &Meter::default());
        text.and_then(|(text, _)| text.take(16).read_to_end(&mut start))
            .map_err(|error| io_failure(&shard.name, error))?;
        let cause =
            "this kind of file cannot be read; save it as CSV, JSON Lines, Parquet or Arrow";
        Format::of_start(&start).ok_or_else(|| unreadable(&shard.name, cause))
    };
    store.run(look).await
}

#[async_trait]
impl TableProvider for FileTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match self.constants.decides(filter) {
            true => TableProviderFilterPushDown::Exact,
            false => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = project_schema(&self.schema, projection)?;
        let files = self.constants.prune(filters, state)?;
        let text = match &self.content {
            _ if files.is_empty() => return Ok(Arc::new(EmptyExec::new(schema))),
            Content::Columns(columnar) => {
                return columnar
                    .scan(state, files, &self.constants, &schema, limit)
                    .await;
            }
            Content::Text(text) => text,
        };
        let whole = |index: usize| {
            Piece::whole(
                &self.listing.shards[index],
                self.constants.values[index].clone(),
            )
        };
        let files = files.into_iter().map(whole).collect_vec();
        let store = Store::new(self.listing.bucket.as_deref(), state.runtime_env())?;
        let constants = self.constants.fields.iter();
        Ok(DataSourceExec::from_data_source(TextScan::new(TextPlan {
            table: Textual::clone(text),
            bucket: self.listing.bucket.clone(),
            constants: constants
                .map(|field| (field.name().clone(), Declared(field.data_type().clone())))
                .collect(),
            projection: projection
                .cloned()
                .unwrap_or_else(|| (0..self.schema.fields().len()).collect()),
            partitions: match limit {
                // `LIMIT` gives the first rows.
                Some(_) => vec![files],
                None => text.share_out(files, &store, state.config().target_partitions()),
            },
        })?))
    }
}
