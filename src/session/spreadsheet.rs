//! Text in a CSV file stays text when a spreadsheet opens it.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use arrow::error::Result;

use crate::arrays::is_text;

/// Whether a spreadsheet would run this cell. A number such as `-1` and a lone `+` are safe.
fn is_formula(text: &str) -> bool {
    let text = text.trim();
    text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && text.parse::<f64>().is_err()
}

/// `text`, behind the apostrophe that marks text if it would otherwise run.
pub fn inert(text: &str) -> Cow<'_, str> {
    if is_formula(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// A column with each text cell made [`inert`], as `Utf8View`. Other columns are left alone.
pub fn inert_column(array: &ArrayRef) -> Result<ArrayRef> {
    if !is_text(array.data_type()) {
        return Ok(array.clone());
    }
    let array = cast(array, &DataType::Utf8View)?;
    let cells = array.as_string_view();
    if !cells.iter().flatten().any(is_formula) {
        return Ok(array);
    }
    let cells = cells.iter().map(|cell| cell.map(inert));
    Ok(Arc::new(cells.collect::<StringViewArray>()))
}
