//! Lists of floats with nothing missing. Arrow's reader branches on every item's levels; with no
//! NULLs to place, it is enough to find where each list starts.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Float32Array, Float64Array, ListArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::exec_err;
use datafusion::error::Result;
use datafusion::parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use datafusion::parquet::data_type::DataType as Physical;
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::serialized_reader::SerializedPageReader;

pub struct FloatLists {
    reader: ColumnReader,
    item: FieldRef,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl FloatLists {
    /// A reader, if the column is such a list.
    pub fn open(
        path: &Path,
        chunk: &ColumnChunkMetaData,
        kind: &DataType,
        rows: usize,
    ) -> Result<Option<Self>> {
        let (DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _)) =
            kind
        else {
            return Ok(None);
        };
        let is_whole = chunk
            .statistics()
            .and_then(|statistics| statistics.null_count_opt())
            == Some(0);
        if !is_whole || !matches!(item.data_type(), DataType::Float32 | DataType::Float64) {
            return Ok(None);
        }
        let pages = SerializedPageReader::new(Arc::new(File::open(path)?), chunk, rows, None)?;
        Ok(Some(Self {
            reader: get_column_reader(chunk.column_descr_ptr(), Box::new(pages)),
            item: Arc::clone(item),
            definitions: Vec::new(),
            repetitions: Vec::new(),
        }))
    }

    pub fn next(&mut self, rows: usize) -> Result<ArrayRef> {
        let levels = [&mut self.definitions, &mut self.repetitions];
        let items: ArrayRef = match &mut self.reader {
            ColumnReader::FloatColumnReader(reader) => {
                Arc::new(Float32Array::from(read(reader, rows, levels)?))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                Arc::new(Float64Array::from(read(reader, rows, levels)?))
            }
            _ => return exec_err!("a list's items are not of the type that its schema gives"),
        };
        let mut offsets = list_starts(&self.repetitions);
        if offsets.len() != rows || items.len() != self.repetitions.len() {
            return exec_err!("a column of lists does not hold what its statistics say");
        }
        offsets.push(items.len() as i32);
        Ok(Arc::new(ListArray::try_new(
            Arc::clone(&self.item),
            OffsetBuffer::new(offsets.into()),
            items,
            None,
        )?))
    }
}

fn read<T: Physical>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    [definitions, repetitions]: [&mut Vec<i16>; 2],
) -> Result<Vec<T::T>> {
    let mut items = Vec::with_capacity(repetitions.len());
    definitions.clear();
    repetitions.clear();
    reader.read_records(rows, Some(definitions), Some(repetitions), &mut items)?;
    Ok(items)
}

/// A list starts where the level is 0, which in wide lists is seldom.
#[multiversion::multiversion(targets = "simd")]
fn list_starts(repetitions: &[i16]) -> Vec<i32> {
    let mut starts = Vec::new();
    for (block, levels) in (0..).step_by(64).zip(repetitions.chunks(64)) {
        let mut zeros = (0..).zip(levels).fold(0u64, |bits, (bit, &level)| {
            bits | u64::from(level == 0) << bit
        });
        while zeros != 0 {
            starts.push(block + zeros.trailing_zeros() as i32);
            zeros &= zeros - 1;
        }
    }
    starts
}
