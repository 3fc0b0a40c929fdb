//! Reading local Parquet straight into the operator, where the stock scan would only select columns.
//!
//! The operator takes rows in any order and any layout, which this scan makes use of: labels stay
//! in their dictionary, wide lists come in batches that fit the cache, and an idle thread helps
//! with another's row group.

mod dictionary_keys;
mod file;
mod float_lists;
mod pages;
mod row_group;
mod runs;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::exec_datafusion_err;
use datafusion::datasource::physical_plan::{FileSource, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::metrics::BaselineMetrics;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::stream;
use itertools::Itertools;
use object_store::ObjectMeta;
use parking_lot::Mutex;

use self::row_group::RowGroup;
use super::aggregation::Aggregation;
use crate::arrays::item_type;
use crate::engine::spec::is_plain;

struct Scan {
    schema: SchemaRef,
    columns: Vec<Wanted>,
    files: Vec<Shard>,
    /// What each thread is reading.
    desks: Vec<Mutex<Option<(usize, RowGroup)>>>,
}

struct Wanted {
    name: String,
    kind: DataType,
    /// Whether only the operator sees it, so that it may come in another layout.
    any_layout: bool,
}

struct Shard {
    object: ObjectMeta,
    footer: OnceLock<Result<ArrowReaderMetadata, String>>,
    next_row_group: AtomicUsize,
}

/// A stream for each thread, if `input` is such a scan.
pub fn direct(
    input: &Arc<dyn ExecutionPlan>,
    aggregation: &Aggregation,
    threads: usize,
) -> Option<Vec<SendableRecordBatchStream>> {
    let input = input
        .downcast_ref::<RepartitionExec>()
        .map_or(input, RepartitionExec::input);
    let (config, source) = input
        .downcast_ref::<DataSourceExec>()?
        .downcast_to_file_source::<ParquetSource>()?;
    let is_local = config.object_store_url == ObjectStoreUrl::local_filesystem();
    if !is_local || config.limit.is_some() || source.filter().is_some() {
        return None;
    }
    let in_expressions = aggregation.columns_in_expressions();
    let wanted = source
        .projection()?
        .iter()
        .enumerate()
        .map(|(position, projected)| {
            let index = projected.expr.downcast_ref::<Column>()?.index();
            let field = source.table_schema().file_schema().fields().get(index)?;
            let kind = field.data_type().clone();
            let is_simple = is_plain(item_type(&kind).unwrap_or(&kind));
            let any_layout = !in_expressions.contains(&position);
            is_simple.then(|| Wanted {
                name: field.name().clone(),
                kind,
                any_layout,
            })
        });
    // A large file is listed once for each range of it.
    let files = config.file_groups.iter().flat_map(|group| group.iter());
    let objects = files
        .map(|file| &file.object_meta)
        .unique_by(|object| &object.location);
    let shard = |object: &ObjectMeta| Shard {
        object: object.clone(),
        footer: OnceLock::new(),
        next_row_group: AtomicUsize::new(0),
    };
    let scan = Arc::new(Scan {
        schema: input.schema(),
        columns: wanted
            .collect::<Option<Vec<_>>>()
            .filter(|columns| !columns.is_empty())?,
        files: objects.map(shard).collect(),
        desks: (0..threads).map(|_| Mutex::default()).collect(),
    });
    let start = |thread| {
        let (scan, metrics) = (
            Arc::clone(&scan),
            BaselineMetrics::new(source.metrics(), thread),
        );
        let schema = Arc::clone(&scan.schema);
        let mut files_done = 0;
        let batches = std::iter::from_fn(move || {
            let batch = scan.next_batch(thread, &mut files_done).transpose()?;
            Some(batch.inspect(|batch| metrics.record_output(batch.num_rows())))
        });
        make_cooperative(Box::pin(RecordBatchStreamAdapter::new(
            schema,
            stream::iter(batches),
        )))
    };
    Some((0..threads).map(start).collect_vec())
}

impl Scan {
    fn next_batch(&self, thread: usize, files_done: &mut usize) -> Result<Option<RecordBatch>> {
        let mut desk = self.desks[thread].lock();
        while *files_done < self.files.len() {
            if let Some(batch) = self.read(&mut desk)? {
                return Ok(Some(batch));
            }
            // Threads start at different files, so that they read different footers.
            let file =
                (thread * self.files.len() / self.desks.len() + *files_done) % self.files.len();
            *desk = self
                .claim(file)
                .map_err(|error| self.unreadable(file, error))?;
            *files_done += usize::from(desk.is_none());
        }
        drop(desk);
        let helping = self
            .desks
            .iter()
            .cycle()
            .skip(thread)
            .take(self.desks.len());
        helping
            .map(|desk| self.read(&mut desk.lock()))
            .find_map(Result::transpose)
            .transpose()
    }

    fn claim(&self, file: usize) -> Result<Option<(usize, RowGroup)>> {
        let Shard {
            object,
            footer,
            next_row_group,
        } = &self.files[file];
        let footer = footer
            .get_or_init(|| row_group::footer(object).map_err(|error| error.message().into()));
        let footer = footer
            .as_ref()
            .map_err(|cause| exec_datafusion_err!("{cause}"))?;
        let index = next_row_group.fetch_add(1, Relaxed);
        let open = || RowGroup::open(object, footer, index, &self.columns);
        let row_group = (index < footer.metadata().num_row_groups())
            .then(open)
            .transpose()?;
        Ok(row_group.map(|row_group| (file, row_group)))
    }

    fn read(&self, desk: &mut Option<(usize, RowGroup)>) -> Result<Option<RecordBatch>> {
        let Some((file, row_group)) = desk else {
            return Ok(None);
        };
        let batch = row_group
            .next_batch(&self.columns)
            .map_err(|error| self.unreadable(*file, error));
        if !matches!(batch, Ok(Some(_))) {
            *desk = None;
        }
        batch
    }

    fn unreadable(&self, file: usize, error: DataFusionError) -> DataFusionError {
        exec_datafusion_err!(
            "cannot read /{}: {}",
            self.files[file].object.location,
            error.message()
        )
    }
}
