//! CSV and TSV.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::csv::WriterBuilder;
use arrow::error::Result;

use super::{Text, cells};
use crate::session::spreadsheet;
use crate::shell::engine::Rows;
use crate::shell::failure::Outcome;

pub fn write(rows: Rows, delimiter: u8, out: &mut Text) -> Outcome {
    // The header waits for the first batch, so that a query that fails at once prints nothing.
    let header_only = Ok(RecordBatch::new_empty(rows.schema));
    for (index, batch) in rows.batches.chain([header_only]).enumerate() {
        let mut bytes = Vec::new();
        WriterBuilder::new()
            .with_delimiter(delimiter)
            .with_header(index == 0)
            .build(&mut bytes)
            .write(&writable(&batch?, out.digits)?)?;
        out.put_data(&bytes)?;
    }
    Ok(())
}

fn writable(batch: &RecordBatch, digits: Option<u8>) -> Result<RecordBatch> {
    let mut columns = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let kind = array.data_type();
        let array: ArrayRef = if kind.is_nested() || (kind.is_floating() && digits.is_some()) {
            Arc::new(StringArray::from(cells::texts(array, digits)?))
        } else {
            spreadsheet::inert_column(array)?
        };
        columns.push((spreadsheet::inert(field.name()), array));
    }
    RecordBatch::try_from_iter(columns)
}
