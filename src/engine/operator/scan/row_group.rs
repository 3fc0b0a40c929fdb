//! One row group, as batches.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, FieldRef, Fields, Float32Type, Float64Type, Schema,
};
use datafusion::error::Result;
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use datafusion::parquet::basic::Encoding;
use object_store::ObjectMeta;

use super::dictionary_keys::DictionaryKeys;
use super::file::SharedFile;
use super::float_lists::FloatLists;
use super::pages::{OF_DICTIONARY, Pages, are_encoded};
use crate::arrays::{strict_cast, unpacked};
use crate::engine::operator::evaluate::unnamed_batch;

const ROWS_PER_BATCH: usize = 1 << 15;
/// A batch of lists holds about this many items.
const ITEMS_PER_BATCH: usize = 1 << 16;

pub fn footer(object: &ObjectMeta) -> Result<ArrowReaderMetadata> {
    Ok(ArrowReaderMetadata::load(
        &SharedFile::open(object)?,
        ArrowReaderOptions::new(),
    )?)
}

pub struct RowGroup {
    /// Arrow's reader, for the columns that have none of their own.
    batches: ParquetRecordBatchReader,
    readers: Vec<Option<Reader>>,
}

/// Gives the next so many rows of one column.
type Reader = Box<dyn FnMut(usize) -> Result<ArrayRef> + Send>;

/// A reader that is faster than Arrow's, for the columns that have one.
fn own_reader(
    open: impl FnOnce(&[Encoding]) -> Result<Option<Pages>>,
    kind: &DataType,
    as_dictionary: bool,
) -> Result<Option<Reader>> {
    fn lists<T: ArrowPrimitiveType>(pages: Pages, item: &FieldRef) -> Reader {
        let mut lists = FloatLists::<T>::new(pages, item);
        Box::new(move |rows| lists.next(rows))
    }
    if let DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) =
        kind
    {
        let reader = match item.data_type() {
            DataType::Float32 => lists::<Float32Type>,
            DataType::Float64 => lists::<Float64Type>,
            _ => return Ok(None),
        };
        let pages = open(&[&OF_DICTIONARY[..], &[Encoding::PLAIN]].concat())?;
        return Ok(pages.map(|pages| reader(pages, item)));
    }
    if as_dictionary
        && DictionaryKeys::reads(kind)
        && let Some(pages) = open(&OF_DICTIONARY)?
    {
        let mut keys = DictionaryKeys::new(pages, kind)?;
        return Ok(Some(Box::new(move |rows| keys.next(rows))));
    }
    Ok(None)
}

impl RowGroup {
    pub fn open(
        object: &ObjectMeta,
        footer: &ArrowReaderMetadata,
        index: usize,
        columns: &Fields,
    ) -> Result<Self> {
        let (metadata, parquet_schema) =
            (footer.metadata().row_group(index), footer.parquet_schema());
        let (file, rows) = (SharedFile::open(object)?, metadata.num_rows() as usize);
        let mut fields = footer.schema().fields().to_vec();
        let (mut roots, mut readers, mut widest) = (Vec::new(), Vec::new(), 1);
        for wanted in columns {
            let root = footer.schema().index_of(wanted.name())?;
            let leaf = (0..parquet_schema.num_columns())
                .find(|&leaf| parquet_schema.get_column_root_idx(leaf) == root);
            let chunk = metadata.column(leaf.unwrap_or(0));
            widest = widest.max(chunk.num_values() as usize / rows.max(1));
            let kind = unpacked(fields[root].data_type());
            let as_dictionary =
                is_same_kind(kind, wanted.data_type()) && are_encoded(chunk, &OF_DICTIONARY);
            let open = |encodings: &[Encoding]| Pages::open(&file, chunk, rows, encodings);
            let reader = own_reader(open, kind, as_dictionary)?;
            roots.extend(reader.is_none().then_some(root));
            readers.push(reader);
            if kind.is_string() {
                let layout = match as_dictionary {
                    true => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
                    false => DataType::Utf8View,
                };
                fields[root] = Arc::new((*fields[root]).clone().with_data_type(layout));
            }
        }
        let layouts = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
        let footer = ArrowReaderMetadata::try_new(Arc::clone(footer.metadata()), layouts)?;
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(file, footer)
            .with_row_groups(vec![index])
            .with_projection(ProjectionMask::roots(parquet_schema, roots))
            .with_batch_size((ITEMS_PER_BATCH / widest).clamp(1, ROWS_PER_BATCH));
        Ok(Self {
            batches: batches.build()?,
            readers,
        })
    }

    pub fn next_batch(&mut self, columns: &Fields) -> Result<Option<RecordBatch>> {
        let Some(batch) = self.batches.next().transpose()? else {
            return Ok(None);
        };
        let column = |(wanted, reader): (&FieldRef, &mut Option<Reader>)| {
            let array = match reader {
                Some(read) => read(batch.num_rows())?,
                None => Arc::clone(batch.column(batch.schema_ref().index_of(wanted.name())?)),
            };
            in_table_type(array, wanted)
        };
        let columns: Vec<_> = columns
            .iter()
            .zip(&mut self.readers)
            .map(column)
            .collect::<Result<_>>()?;
        Ok(Some(unnamed_batch(columns)?))
    }
}

/// A shard's types may be narrower than the table's.
fn in_table_type(array: ArrayRef, wanted: &FieldRef) -> Result<ArrayRef> {
    if is_same_kind(array.data_type(), wanted.data_type()) {
        return Ok(array);
    }
    Ok(strict_cast(&array, wanted.data_type())?)
}

/// Whether two types differ in layout at most.
pub fn is_same_kind(a: &DataType, b: &DataType) -> bool {
    let (a, b) = (unpacked(a), unpacked(b));
    a == b || (a.is_string() && b.is_string())
}
