//! One row group, as batches.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Schema};
use datafusion::error::Result;
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use datafusion::parquet::basic::Encoding;
use datafusion::parquet::file::metadata::ColumnChunkMetaData;

use super::Wanted;
use super::float_lists::FloatLists;
use crate::engine::spec::unpacked;

/// A batch of lists holds about this many items.
const ITEMS_PER_BATCH: usize = 1 << 16;

pub fn footer(path: &Path) -> Result<ArrowReaderMetadata> {
    Ok(ArrowReaderMetadata::load(
        &File::open(path)?,
        ArrowReaderOptions::new(),
    )?)
}

pub struct RowGroup {
    /// Reads the columns that are not in `lists`.
    batches: ParquetRecordBatchReader,
    /// For each wanted column, a reader of its own if it has one.
    lists: Vec<Option<FloatLists>>,
}

impl RowGroup {
    pub fn open(
        path: &Path,
        footer: &ArrowReaderMetadata,
        index: usize,
        columns: &[Wanted],
        batch_size: usize,
    ) -> Result<Self> {
        let (metadata, parquet_schema) =
            (footer.metadata().row_group(index), footer.parquet_schema());
        let rows = metadata.num_rows() as usize;
        let mut fields = footer.schema().fields().to_vec();
        let (mut roots, mut lists, mut widest) = (Vec::new(), Vec::new(), 1);
        for wanted in columns {
            let root = footer.schema().index_of(&wanted.name)?;
            let leaf = (0..parquet_schema.num_columns())
                .find(|&leaf| parquet_schema.get_column_root_idx(leaf) == root);
            let chunk = metadata.column(leaf.unwrap_or(0));
            widest = widest.max(chunk.num_values() as usize / rows.max(1));
            let list = FloatLists::open(path, chunk, fields[root].data_type(), rows)?;
            roots.extend(list.is_none().then_some(root));
            lists.push(list);
            if unpacked(fields[root].data_type()).is_string() {
                let layout = match wanted.any_layout && is_all_dictionary(chunk) {
                    true => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
                    false => DataType::Utf8View,
                };
                fields[root] = Arc::new((*fields[root]).clone().with_data_type(layout));
            }
        }
        let layouts = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
        let footer = ArrowReaderMetadata::try_new(Arc::clone(footer.metadata()), layouts)?;
        // Each reader opens the file anew, since clones of a handle share one position.
        let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(File::open(path)?, footer)
            .with_row_groups(vec![index])
            .with_projection(ProjectionMask::roots(parquet_schema, roots))
            .with_batch_size((ITEMS_PER_BATCH / widest).clamp(1, batch_size));
        Ok(Self {
            batches: batches.build()?,
            lists,
        })
    }

    pub fn next_batch(&mut self, columns: &[Wanted]) -> Result<Option<RecordBatch>> {
        let Some(batch) = self.batches.next().transpose()? else {
            return Ok(None);
        };
        let column = |(wanted, list): (&Wanted, &mut Option<FloatLists>)| {
            let array = match list {
                Some(list) => list.next(batch.num_rows())?,
                None => Arc::clone(batch.column(batch.schema_ref().index_of(&wanted.name)?)),
            };
            Ok(("", in_table_type(array, wanted)?, true))
        };
        let columns: Vec<_> = columns
            .iter()
            .zip(&mut self.lists)
            .map(column)
            .collect::<Result<_>>()?;
        Ok(Some(RecordBatch::try_from_iter_with_nullable(columns)?))
    }
}

/// A shard's types may be narrower than the table's.
fn in_table_type(array: ArrayRef, wanted: &Wanted) -> Result<ArrayRef> {
    let is_text = |kind| unpacked(kind).is_string();
    if *array.data_type() == wanted.kind
        || (wanted.any_layout && is_text(array.data_type()) && is_text(&wanted.kind))
    {
        return Ok(array);
    }
    let strict = CastOptions {
        safe: false,
        ..Default::default()
    };
    Ok(cast_with_options(&array, &wanted.kind, &strict)?)
}

/// Writers give up on a dictionary that grows large.
fn is_all_dictionary(chunk: &ColumnChunkMetaData) -> bool {
    let only = |encoding| {
        chunk
            .page_encoding_stats_mask()
            .is_some_and(|pages| pages.is_only(encoding))
    };
    only(Encoding::RLE_DICTIONARY) || only(Encoding::PLAIN_DICTIONARY)
}
