//! A flat result as printable text.

use arrow::array::RecordBatch;

use super::cells;
use super::layout::{Column, Row};
use crate::Table;
use crate::shell::failure::Outcome;
use crate::shell::terminal::printable;

/// Rows that are turned into text at a time.
const PAGE_ROWS: usize = 1024;

pub struct Sheet {
    pub columns: Vec<Column>,
    /// The decimals of each column.
    digits: Vec<u8>,
    batches: Vec<RecordBatch>,
}

impl Sheet {
    pub fn new(Table { schema, batches }: Table, most: u8) -> Outcome<Self> {
        let (mut columns, mut digits) = (Vec::new(), Vec::new());
        for (index, field) in schema.fields().iter().enumerate() {
            let mut enough = 0;
            for batch in &batches {
                enough = enough.max(cells::enough_digits(batch.column(index), most)?);
            }
            columns.push(Column {
                title: printable(field.name()).into(),
                is_number: field.data_type().is_numeric(),
            });
            digits.push(enough);
        }
        Ok(Self {
            columns,
            digits,
            batches,
        })
    }

    /// The rows, a few at a time, so that a long result is never all text at once.
    pub fn pages(&self) -> impl Iterator<Item = Outcome<Vec<Row>>> {
        self.batches.iter().flat_map(move |batch| {
            let rows = batch.num_rows();
            let page = move |start| self.page(&batch.slice(start, PAGE_ROWS.min(rows - start)));
            (0..rows).step_by(PAGE_ROWS).map(page)
        })
    }

    fn page(&self, batch: &RecordBatch) -> Outcome<Vec<Row>> {
        let mut rows = vec![Row::new(); batch.num_rows()];
        for (array, digits) in batch.columns().iter().zip(&self.digits) {
            for (row, cell) in rows.iter_mut().zip(cells::texts(array, Some(*digits))?) {
                row.push(cell.map(|text| printable(&text).into()));
            }
        }
        Ok(rows)
    }
}
