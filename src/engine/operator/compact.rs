//! Columns as they wait in buckets. Fresh memory costs more than all else that is done to a row
//! there, so they are made small; whoever takes them out casts them back.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::{cast, concat};
use arrow::datatypes::{DataType, FieldRef, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow::error::Result;
use itertools::Itertools;

use crate::arrays::strict_cast;

pub fn compact(column: &ArrayRef) -> Result<ArrayRef> {
    let column = match column.as_any_dictionary_opt() {
        Some(keyed) if keyed.values().len() < column.len() => {
            keyed.with_values(narrowed(keyed.values()))
        }
        _ => Arc::clone(column),
    };
    Ok(narrowed(&cast(
        &column,
        &self_contained(column.data_type()),
    )?))
}

/// Compact columns, end to end.
pub fn join<'a>(columns: impl Iterator<Item = &'a ArrayRef> + Clone) -> Result<ArrayRef> {
    let types = columns.clone().map(|column| column.data_type());
    let widest = types
        .max_by_key(|kind| kind.primitive_width())
        .unwrap_or(&DataType::Null);
    let columns: Vec<_> = columns
        .map(|column| strict_cast(column, widest))
        .try_collect()?;
    concat(&columns.iter().map(AsRef::as_ref).collect_vec())
}

/// Integers in the fewest bytes that hold them.
fn narrowed(column: &ArrayRef) -> ArrayRef {
    let Some(wide) = column.as_primitive_opt::<Int64Type>() else {
        return Arc::clone(column);
    };
    match magnitude(wide.values()) {
        ..0x80 => Arc::new(wide.unary::<_, Int8Type>(|value| value as i8)),
        0x80..0x8000 => Arc::new(wide.unary::<_, Int16Type>(|value| value as i16)),
        0x8000..0x8000_0000 => Arc::new(wide.unary::<_, Int32Type>(|value| value as i32)),
        _ => Arc::clone(column),
    }
}

/// The bits in which any value differs from its sign.
#[multiversion::multiversion(targets = "simd")]
fn magnitude(values: &[i64]) -> i64 {
    values
        .iter()
        .fold(0, |bits, value| bits | (value ^ value >> 63))
}

/// The type in which a slice holds its own data alone. Views and dictionaries would carry all of
/// their buffers into every bucket.
fn self_contained(kind: &DataType) -> DataType {
    let field = |field: &FieldRef| {
        Arc::new(
            (**field)
                .clone()
                .with_data_type(self_contained(field.data_type())),
        )
    };
    match kind {
        DataType::Utf8View | DataType::Utf8 => DataType::LargeUtf8,
        DataType::BinaryView | DataType::Binary => DataType::LargeBinary,
        DataType::Dictionary(_, values) => self_contained(values),
        DataType::List(item) => DataType::List(field(item)),
        DataType::LargeList(item) => DataType::LargeList(field(item)),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}
