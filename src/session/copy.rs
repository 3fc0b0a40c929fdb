//! `COPY … TO`, made safe to run twice.
//!
//! The engine's own adds files with new names to a folder each time, and keeps half a file after
//! an error. Here it writes into a [`Draft`], and each partition is one file with a fixed name.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, make_array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, SchemaRef};
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::{exec_err, plan_err};
use datafusion::datasource::file_format::file_type_to_format;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::logical_expr::dml::CopyTo;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion::prelude::DataFrame;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use url::Url;

use super::draft::Draft;
use super::spreadsheet;
use crate::Session;

impl Session {
    /// Carries out a statement's effects, and returns its result, which may not have run yet.
    pub(super) async fn execute(&self, plan: LogicalPlan) -> Result<DataFrame> {
        match plan {
            LogicalPlan::Copy(copy) => self.copy(copy).await,
            LogicalPlan::Analyze(analyze) if matches!(*analyze.input, LogicalPlan::Copy(_)) => {
                plan_err!("EXPLAIN ANALYZE would run this COPY; give it the query alone")
            }
            plan => self.context.execute_logical_plan(plan).await,
        }
    }

    async fn copy(&self, mut copy: CopyTo) -> Result<DataFrame> {
        let replaces = match copy.options.remove("format.replace").as_deref() {
            None | Some("false") => false,
            Some("true") => true,
            Some(other) => return plan_err!("COPY: replace is true or false, not {other}"),
        };
        let draft = self.draft(&copy.output_url)?;
        let is_partitioned = !copy.partition_by.is_empty();
        let mut part = None;
        if is_partitioned || draft.is_for_folder() {
            let name = format!("part-0.{}", self.extension(&copy)?);
            check_folder(&draft, &copy, &name, replaces).await?;
            part = Some(name);
        }
        let counts = self.write(copy, &draft).await?;
        match part {
            None => self.publish(&draft).await?,
            Some(name) if is_partitioned => publish_partitions(&draft, &name).await?,
            Some(name) => draft.publish_part(&draft.path(), &name.into()).await?,
        }
        self.context.read_batches(counts)
    }

    fn extension(&self, copy: &CopyTo) -> Result<String> {
        let factory = file_type_to_format(&copy.file_type)?;
        let format = factory.create(&self.context.state(), &copy.options)?;
        let compression = format.compression_type();
        compression.map_or(Ok(format.get_ext()), |it| {
            format.get_ext_with_compression(&it)
        })
    }

    /// Has the engine write the rows into the draft, and returns its count of them.
    async fn write(&self, mut copy: CopyTo, draft: &Draft) -> Result<Vec<RecordBatch>> {
        let query = Arc::unwrap_or_clone(copy.input);
        let query = self.context.execute_logical_plan(query).await?;
        let format = copy.file_type.get_ext();
        let rows = Rows::new(query.execute_stream().await?, &copy.partition_by, format)?;
        let table = StreamingTable::try_new(rows.schema.clone(), vec![Arc::new(rows)])?;
        let scan = self.context.read_table(Arc::new(table))?;
        copy.input = Arc::new(scan.into_unoptimized_plan());
        let url = Url::from_file_path(draft.path()).expect("a temporary folder's path is absolute");
        copy.output_url = url.into();
        copy.options
            .insert("single_file_output".into(), "true".into());
        let writing = self.context.execute_logical_plan(LogicalPlan::Copy(copy));
        writing.await?.collect().await
    }
}

/// Refuses a folder in which new files could stand beside old ones with the same rows.
async fn check_folder(draft: &Draft, copy: &CopyTo, name: &str, replaces: bool) -> Result<()> {
    let folder = &copy.output_url;
    let layout = copy.partition_by.iter().map(String::as_str).chain([name]);
    let mut files = draft.existing()?;
    while let Some(file) = files.try_next().await? {
        let keys = file.as_ref().split('/');
        let keys = keys.map(|part| part.split_once('=').map_or(part, |(key, _)| key));
        if !keys.eq(layout.clone()) {
            return plan_err!(
                "COPY: {folder} already holds {file}, which this COPY would not replace; \
                 write to another folder"
            );
        }
        if !replaces {
            return plan_err!(
                "COPY: {folder} already holds results, such as {file}; add \
                 OPTIONS (replace true) to replace the partitions that this COPY writes"
            );
        }
    }
    Ok(())
}

async fn publish_partitions(draft: &Draft, name: &str) -> Result<()> {
    if !draft.path().exists() {
        return Ok(());
    }
    let written = LocalFileSystem::new_with_prefix(draft.path())?;
    for file in written.list(None).try_collect::<Vec<_>>().await? {
        let below: Key = file
            .location
            .parts()
            .dropping_back(1)
            .chain([name.into()])
            .collect();
        let file = written.path_to_filesystem(&file.location)?;
        draft.publish_part(&file, &below).await?;
    }
    Ok(())
}

/// A running query, as the table that the engine's writer reads. A projection in the plan would do
/// less well: it lets the optimiser drop the query's `ORDER BY`.
struct Rows {
    schema: SchemaRef,
    stream: parking_lot::Mutex<Option<SendableRecordBatchStream>>,
}

impl Rows {
    fn new(stream: SendableRecordBatchStream, keys: &[String], format: String) -> Result<Self> {
        let keys = keys.to_vec();
        let prepare = move |batch| writable(batch, &keys, &format);
        let schema = prepare(RecordBatch::new_empty(stream.schema()))?.schema();
        let batches = stream.map(move |batch| prepare(batch?));
        let stream = Box::pin(RecordBatchStreamAdapter::new(schema.clone(), batches));
        Ok(Self {
            schema,
            stream: Some(stream as _).into(),
        })
    }
}

fn writable(batch: RecordBatch, keys: &[String], format: &str) -> Result<RecordBatch> {
    let (is_csv, mut columns) = (format == "csv", Vec::new());
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let name = field.name();
        let is_key = keys.contains(name);
        // The engine would file such a row under 0, or under the empty text.
        if is_key && array.logical_null_count() > 0 {
            return exec_err!(
                "COPY: {name} is NULL in some rows, and a partition needs a value; use coalesce({name}, …)"
            );
        }
        if is_csv && array.data_type().is_nested() {
            return plan_err!("COPY: CSV cannot hold {name}; spread it with .*, or write Parquet");
        }
        // The engine would write NULL.
        if format == "json" && !is_key && !is_finite(array)? {
            return exec_err!(
                "COPY: JSON cannot hold the infinity or NaN in {name}; write Parquet or CSV, or use -o"
            );
        }
        columns.push(match is_csv && !is_key {
            true => (
                spreadsheet::inert(name),
                spreadsheet::inert_column(array)?,
                true,
            ),
            false => (name.into(), array.clone(), field.is_nullable()),
        });
    }
    Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
}

fn is_finite(array: &ArrayRef) -> Result<bool> {
    if array.data_type().is_floating() {
        let floats = cast(array, &DataType::Float64)?;
        let mut floats = floats.as_primitive::<Float64Type>().iter().flatten();
        return Ok(floats.all(f64::is_finite));
    }
    let data = array.to_data();
    let children = data.child_data().iter().cloned().map(make_array);
    children
        .map(|child| is_finite(&child))
        .process_results(|mut all| all.all(|it| it))
}

impl PartitionStream for Rows {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        self.stream
            .lock()
            .take()
            .expect("the writer reads its input once")
    }
}

impl std::fmt::Debug for Rows {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.schema.fmt(f)
    }
}
