//! A result as the cells of a report, where an interval stays with its value.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::DataType;
use itertools::Itertools;

use crate::shell::failure::Outcome;
use crate::shell::output::cells;
use crate::shell::terminal::{printable, thousands};

const DIGITS: u8 = 3;

pub struct Grid {
    pub columns: Vec<Column>,
}

pub struct Column {
    pub title: String,
    pub is_number: bool,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub text: String,
    pub interval: Option<String>,
}

impl Grid {
    /// The first `keys` columns are names, even where they are numbers, and are not rounded.
    pub fn new(batch: &RecordBatch, keys: usize) -> Outcome<Self> {
        let mut columns = Vec::new();
        for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            let is_number = columns.len() >= keys && !array.data_type().is_string();
            let cells = match array.as_struct_opt().map(|it| it.columns()) {
                Some([value, low, high]) => with_intervals(value, low, high)?,
                _ => {
                    let texts = texts(array, is_number)?.into_iter();
                    texts
                        .map(|text| Cell {
                            text,
                            interval: None,
                        })
                        .collect()
                }
            };
            columns.push(Column {
                title: printable(field.name()).into(),
                is_number,
                cells,
            });
        }
        Ok(Self { columns })
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}

fn with_intervals(value: &ArrayRef, low: &ArrayRef, high: &ArrayRef) -> Outcome<Vec<Cell>> {
    let ends = texts(low, true)?.into_iter().zip(texts(high, true)?);
    let cells = texts(value, true)?.into_iter().zip(ends).enumerate();
    let cell = |(row, (text, (from, to)))| Cell {
        text,
        interval: low.is_valid(row).then(|| format!("{from} to {to}")),
    };
    Ok(cells.map(cell).collect())
}

fn texts(array: &ArrayRef, is_number: bool) -> Outcome<Vec<String>> {
    let is_count = is_number && matches!(array.data_type(), DataType::Int64 | DataType::UInt64);
    let is_flag = is_number && *array.data_type() == DataType::Boolean;
    let text = |text: Option<String>| match text {
        Some(text) if is_count => text.parse().map_or(text, thousands),
        Some(text) if is_flag => if text == "true" { "yes" } else { "no" }.into(),
        Some(text) => printable(&text).into(),
        None if is_number => "–".into(),
        None => "NULL".into(),
    };
    let texts = cells::texts(array, is_number.then_some(DIGITS))?;
    Ok(texts.into_iter().map(text).collect_vec())
}
