//! A table of Parquet or Arrow files, read by DataFusion's own scans.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef};
use arrow::ipc::convert::fb_to_schema;
use arrow::ipc::reader::read_footer_length;
use arrow::ipc::root_as_footer;
use datafusion::catalog::Session;
use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::datasource::file_format::FileFormat;
use datafusion::datasource::file_format::arrow::ArrowFormat;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder};
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::physical_expr::expressions::{Column, cast};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::union::UnionExec;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};

use super::constants::Constants;
use super::failure::{check_same_columns, unreadable};
use super::format::Format;
use super::listing::{Listing, Shard};
use super::options::Options;
use crate::arrays::item_type;

#[derive(Debug)]
pub struct Columnar {
    format: Format,
    url: ObjectStoreUrl,
    /// The columns of all files, each with a type that fits them all.
    pub schema: SchemaRef,
    files: Vec<File>,
}

#[derive(Debug)]
struct File {
    object: ObjectMeta,
    schema: SchemaRef,
    rows: Precision<usize>,
    /// Whether it is an Arrow file, as opposed to a stream.
    has_footer: bool,
}

fn reader(format: Format, state: &dyn Session) -> Arc<dyn FileFormat> {
    match format {
        Format::Arrow => Arc::new(ArrowFormat),
        _ => Arc::new(ParquetFormat::new().with_options(state.default_table_options().parquet)),
    }
}

impl Columnar {
    pub async fn open(
        listing: &Listing,
        format: Format,
        options: &Options,
        state: &dyn Session,
    ) -> Result<Self> {
        let url = ObjectStoreUrl::parse(listing.bucket.as_deref().unwrap_or("file://"))?;
        let (store, reader) = (
            state.runtime_env().object_store(&url)?,
            reader(format, state),
        );
        let open = async |shard: &Shard| {
            let object = ObjectMeta {
                location: match listing.bucket {
                    Some(_) => Key::parse(&shard.key)?,
                    None => Key::from_absolute_path(&shard.key)?,
                },
                last_modified: shard.modified.into(),
                size: shard.size,
                e_tag: shard.e_tag.clone(),
                version: None,
            };
            let footer = arrow_footer(format, &store, &object).await?;
            let has_footer = footer.is_some();
            let schema = match footer {
                Some(schema) => schema,
                None => {
                    reader
                        .infer_schema(state, &store, std::slice::from_ref(&object))
                        .await?
                }
            };
            let plain =
                |field: &Arc<Field>| Field::new(field.name(), field.data_type().clone(), true);
            let schema = Schema::new(schema.fields().iter().map(plain).collect_vec()).into();
            // Bounds leave out NaN, so answers must not come from them. Only the rows are counted.
            let rows = reader
                .infer_stats(state, &store, Schema::empty().into(), &object)
                .await?
                .num_rows;
            Ok(File {
                object,
                schema,
                rows,
                has_footer,
            })
        };
        let opening = listing.shards.iter().map(|shard| {
            open(shard)
                .map(|file| file.map_err(|error| broken(shard, format, &error)))
                .boxed()
        });
        let at_once = state
            .config_options()
            .execution
            .meta_fetch_concurrency
            .get();
        let mut files = Vec::<File>::new();
        let mut opening = stream::iter(opening.collect_vec()).buffered(at_once);
        while let Some(mut file) = opening.try_next().await? {
            if let Some(same) = files.last().filter(|last| last.schema == file.schema) {
                file.schema = same.schema.clone();
            }
            files.push(file);
        }
        let declared = |field: Field| match options.declared(field.name()) {
            Some(data_type) => field.with_data_type(data_type.clone()),
            // The categories of all the files may not fit the narrow keys of one.
            None => match field.data_type().clone() {
                DataType::Dictionary(_, values) => {
                    field.with_data_type(DataType::Dictionary(DataType::Int32.into(), values))
                }
                _ => field,
            },
        };
        let schema = Schema::new(
            merge(&listing.shards, &files)?
                .into_iter()
                .map(declared)
                .collect_vec(),
        )
        .into();
        Ok(Self {
            format,
            url,
            schema,
            files,
        })
    }

    /// Scans some of the files, for some columns of `schema`, which has the constants at its end.
    pub async fn scan(
        &self,
        state: &dyn Session,
        files: Vec<usize>,
        constants: &Constants,
        schema: &Schema,
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        if self.format == Format::Parquet {
            return self
                .scan_as(&self.schema, state, &files, constants, schema, limit)
                .await;
        }
        // The Arrow scan goes by positions and by the first file, so files that differ go apart.
        let layout = |file: &usize| (&self.files[*file].schema, self.files[*file].has_footer);
        let mut scans = Vec::<Arc<dyn ExecutionPlan>>::new();
        for alike in files.chunk_by(|a, b| layout(a) == layout(b)) {
            let scan = self
                .scan_as(
                    &self.files[alike[0]].schema,
                    state,
                    alike,
                    constants,
                    schema,
                    limit,
                )
                .await?;
            let widen = |(index, field): (usize, &Arc<Field>)| {
                let column = Arc::new(Column::new(field.name(), index));
                Ok((
                    cast(column, &scan.schema(), field.data_type().clone())?,
                    field.name().clone(),
                ))
            };
            let columns: Vec<_> = schema
                .fields()
                .iter()
                .enumerate()
                .map(widen)
                .collect::<Result<_>>()?;
            scans.push(Arc::new(ProjectionExec::try_new(columns, scan)?));
        }
        UnionExec::try_new(scans)
    }

    async fn scan_as(
        &self,
        own: &SchemaRef,
        state: &dyn Session,
        files: &[usize],
        constants: &Constants,
        wanted: &Schema,
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let table = TableSchema::builder(own.clone())
            .with_table_partition_cols(constants.fields.clone())
            .build();
        let whole = table.table_schema();
        let projection = wanted
            .fields()
            .iter()
            .map(|field| whole.index_of(field.name()))
            .try_collect()?;
        let rows = files.iter().fold(Precision::Exact(0), |rows, file| {
            rows.add(&self.files[*file].rows)
        });
        let statistics = Statistics::new_unknown(whole).with_num_rows(rows);
        let file = |&index: &usize| {
            let mut file = PartitionedFile::new_from_meta(self.files[index].object.clone());
            file.partition_values = constants.scalars(index)?;
            Ok(file)
        };
        let files = FileGroup::new(files.iter().map(file).collect::<Result<_>>()?);
        let reader = reader(self.format, state);
        let config = FileScanConfigBuilder::new(self.url.clone(), reader.file_source(table))
            .with_file_groups(files.split_files(state.config().target_partitions()))
            .with_statistics(statistics)
            .with_projection_indices(Some(projection))?
            .with_limit(limit);
        reader.create_physical_plan(state, config.build()).await
    }
}

/// The schema at the end of an Arrow file. The engine looks at the start of one in a store, and
/// trips over the padding there.
async fn arrow_footer(
    format: Format,
    store: &dyn ObjectStore,
    object: &ObjectMeta,
) -> Result<Option<SchemaRef>> {
    let before = |end: u64, length: usize| {
        store.get_range(&object.location, end.saturating_sub(length as u64)..end)
    };
    let mut trailer = [0; 10];
    if format == Format::Arrow && object.size > trailer.len() as u64 {
        let bytes = before(object.size, trailer.len()).await?;
        trailer = bytes[..].try_into().unwrap_or_default();
    }
    let Ok(length) = read_footer_length(trailer) else {
        return Ok(None);
    };
    let footer = before(object.size - trailer.len() as u64, length).await?;
    let schema = root_as_footer(&footer)
        .ok()
        .and_then(|footer| footer.schema());
    Ok(schema.map(|schema| fb_to_schema(schema).into()))
}

fn broken(shard: &Shard, format: Format, error: &DataFusionError) -> DataFusionError {
    let cause = match error.find_root() {
        _ if shard.size == 0 => "the file is empty".into(),
        DataFusionError::ObjectStore(error) => error.to_string(),
        DataFusionError::ParquetError(error) => {
            format!("the file is cut short, or is not {format} ({error})")
        }
        _ => format!("the file is cut short, or is not {format}"),
    };
    unreadable(&shard.name, cause)
}

/// The columns of all files, matched by name.
fn merge(shards: &[Shard], files: &[File]) -> Result<Vec<Field>> {
    let names = |file: usize| {
        (
            &*shards[file].name,
            files[file].schema.fields().iter().map(|field| field.name()),
        )
    };
    let mut fields = files[0]
        .schema
        .fields()
        .iter()
        .map(|field| Field::clone(field))
        .collect_vec();
    if let Some(name) = names(0).1.duplicates().next() {
        return Err(unreadable(
            &shards[0].name,
            format!("two columns are named {name}"),
        ));
    }
    for (index, file) in files
        .iter()
        .enumerate()
        .dedup_by(|(_, a), (_, b)| a.schema == b.schema)
        .skip(1)
    {
        check_same_columns(names(0), names(index))?;
        let own = file
            .schema
            .fields()
            .iter()
            .into_group_map_by(|field| field.name());
        for field in &mut fields {
            let (before, own) = (field.data_type(), own[field.name()][0].data_type());
            let clash = || {
                let cause = format!(
                    "{} is {own} here, but {before} in {}",
                    field.name(),
                    shards[0].name
                );
                unreadable(&shards[index].name, cause)
            };
            field.set_data_type(widen(before, own).ok_or_else(clash)?);
        }
    }
    Ok(fields)
}

/// A type that holds the values of both, and means the same by them.
fn widen(a: &DataType, b: &DataType) -> Option<DataType> {
    use DataType::*;
    let is_number = |kind: &DataType| kind.is_integer() || kind.is_floating();
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Dictionary(_, values), other) | (other, Dictionary(_, values)) => widen(values, other)?,
        _ if a.is_string() && b.is_string() => Utf8View,
        _ if a.is_unsigned_integer() && b.is_unsigned_integer() => UInt64,
        // A value that is too large for this is an error when it is read.
        _ if a.is_integer() && b.is_integer() => Int64,
        // pandas turns integers into floats in a shard that has a missing one.
        _ if is_number(a) && is_number(b) => Float64,
        (Timestamp(a, zone), Timestamp(b, other)) if zone.is_some() == other.is_some() => {
            Timestamp(*a.max(b), zone.clone())
        }
        (Struct(a), Struct(b)) if a.len() == b.len() => {
            let field = |field: &Arc<Field>| {
                let data_type = widen(field.data_type(), b.find(field.name())?.1.data_type())?;
                Some(Field::new(field.name(), data_type, true))
            };
            Struct(a.iter().map(field).collect::<Option<Fields>>()?)
        }
        _ => DataType::new_list(widen(item_type(a)?, item_type(b)?)?, true),
    })
}
