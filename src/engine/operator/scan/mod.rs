//! Reading local Parquet straight into the operator, where the stock plan would only select columns
//! and filter rows.
//!
//! The operator takes rows in any order and any layout, which this scan makes use of: labels stay
//! in their dictionary, wide lists come in batches that fit the cache, and an idle thread helps
//! with another's row group.

mod dictionary_keys;
mod file;
mod filter;
mod float_lists;
mod pages;
mod row_group;
mod runs;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use arrow::datatypes::Fields;
use datafusion::common::exec_datafusion_err;
use datafusion::datasource::physical_plan::{FileSource, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::projection::ProjectionExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::metrics::BaselineMetrics;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::stream;
use itertools::Itertools;
use object_store::ObjectMeta;
use parking_lot::Mutex;

use self::filter::Filter;
use self::row_group::RowGroup;
use crate::arrays::item_type;
use crate::engine::spec::is_plain;

struct Scan {
    /// The columns to read, by their names in the files.
    columns: Fields,
    filter: Option<Filter>,
    files: Vec<Shard>,
    /// What each thread is reading.
    desks: Vec<Mutex<Option<(usize, RowGroup)>>>,
}

struct Shard {
    object: ObjectMeta,
    /// With the row groups to read.
    footer: OnceLock<Result<(ArrowReaderMetadata, Vec<usize>), String>>,
    row_groups_taken: AtomicUsize,
}

/// The plan below one that only deals batches out to threads.
fn undealt(plan: &Arc<dyn ExecutionPlan>) -> &Arc<dyn ExecutionPlan> {
    plan.downcast_ref::<RepartitionExec>()
        .map_or(plan, RepartitionExec::input)
}

/// A stream for each thread, if `input` is such a scan.
pub fn direct(
    input: &Arc<dyn ExecutionPlan>,
    threads: usize,
) -> Option<Vec<SendableRecordBatchStream>> {
    let filter = undealt(input).downcast_ref::<FilterExec>();
    let filter = filter.filter(|filter| filter.fetch().is_none());
    let (config, source) = undealt(filter.map_or(input, FilterExec::input))
        .downcast_ref::<DataSourceExec>()?
        .downcast_to_file_source::<ParquetSource>()?;
    let is_local = config.object_store_url == ObjectStoreUrl::local_filesystem();
    // Unless it is told to, the stock scan uses its filter only to skip what it can.
    let drops_rows = source.table_parquet_options().global.pushdown_filters;
    if !is_local || config.limit.is_some() || drops_rows || input.schema().fields().is_empty() {
        return None;
    }
    let column = |projected: &ProjectionExpr| {
        let index = projected.expr.downcast_ref::<Column>()?.index();
        let field = source.table_schema().file_schema().fields().get(index)?;
        let kind = item_type(field.data_type()).unwrap_or(field.data_type());
        (is_plain(kind) || kind.is_temporal()).then(|| Arc::clone(field))
    };
    // A large file is listed once for each range of it.
    let files = config.file_groups.iter().flat_map(|group| group.iter());
    let objects = files
        .map(|file| &file.object_meta)
        .unique_by(|object| &object.location);
    let shard = |object: &ObjectMeta| Shard {
        object: object.clone(),
        footer: OnceLock::new(),
        row_groups_taken: AtomicUsize::new(0),
    };
    let scan = Arc::new(Scan {
        columns: source
            .projection()?
            .iter()
            .map(column)
            .collect::<Option<_>>()?,
        filter: filter.map(|filter| Filter::new(filter, source)),
        files: objects.map(shard).collect(),
        desks: (0..threads).map(|_| Mutex::default()).collect(),
    });
    let start = |thread| {
        let (scan, metrics) = (
            Arc::clone(&scan),
            BaselineMetrics::new(source.metrics(), thread),
        );
        let (mut files_done, schema) = (0, input.schema());
        // An empty batch gives the operator its chance to stop, however few rows pass.
        let nothing = RecordBatch::new_empty(Arc::clone(&schema));
        let batches = std::iter::from_fn(move || {
            let batch = scan.next_batch(thread, &mut files_done).transpose()?;
            Some(batch.and_then(|batch| {
                metrics.record_output(batch.num_rows());
                match &scan.filter {
                    Some(filter) => Ok(filter.apply(batch)?.unwrap_or_else(|| nothing.clone())),
                    None => Ok(batch),
                }
            }))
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
            row_groups_taken,
        } = &self.files[file];
        let footer = footer.get_or_init(|| {
            let footer = row_group::footer(object).map_err(|error| error.message().into_owned())?;
            let row_groups = match &self.filter {
                Some(filter) => filter.row_groups(&footer),
                None => (0..footer.metadata().num_row_groups()).collect(),
            };
            Ok((footer, row_groups))
        });
        let (footer, row_groups) = footer
            .as_ref()
            .map_err(|cause| exec_datafusion_err!("{cause}"))?;
        let open = |&index| Ok((file, RowGroup::open(object, footer, index, &self.columns)?));
        row_groups
            .get(row_groups_taken.fetch_add(1, Relaxed))
            .map(open)
            .transpose()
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
