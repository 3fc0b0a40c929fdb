//! Arrow's types by what they hold, and the kernels that several layers share.

use arrow::array::{Array, ArrayRef, BooleanArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;
use arrow::error::Result;

/// The type of the values, whether or not they are in a dictionary or in runs.
pub fn unpacked(kind: &DataType) -> &DataType {
    match kind {
        DataType::Dictionary(_, values) => unpacked(values),
        DataType::RunEndEncoded(_, values) => unpacked(values.data_type()),
        _ => kind,
    }
}

/// The type of the items of any kind of list.
pub fn item_type(kind: &DataType) -> Option<&DataType> {
    use DataType::*;
    match unpacked(kind) {
        List(item)
        | LargeList(item)
        | FixedSizeList(item, _)
        | ListView(item)
        | LargeListView(item) => Some(unpacked(item.data_type())),
        _ => None,
    }
}

pub fn is_text(kind: &DataType) -> bool {
    unpacked(kind).is_string()
}

/// Fails on a value that does not fit, which a plain cast would make NULL.
pub fn strict_cast(array: &dyn Array, kind: &DataType) -> Result<ArrayRef> {
    let options = CastOptions {
        safe: false,
        ..Default::default()
    };
    cast_with_options(array, kind, &options)
}

/// The rows for which a condition is true, and not false or NULL.
pub fn passing(condition: &BooleanArray) -> BooleanBuffer {
    match condition.nulls() {
        Some(nulls) => condition.values() & nulls.inner(),
        None => condition.values().clone(),
    }
}

/// The positions of the wanted rows, for `take`. Arrow's filter copies run by run when most
/// rows stay, which is several times slower if the gaps are scattered.
pub fn positions(wanted: &BooleanBuffer) -> UInt32Array {
    let mut positions = Vec::with_capacity(wanted.count_set_bits());
    positions.extend(wanted.set_indices_u32());
    positions.into()
}
