//! One column, from NumPy's memory, from Python values or from Arrow.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BooleanArray, FixedSizeListArray, Float64Array,
    Int64Array, LargeStringArray, make_array, new_null_array,
};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::datatypes::{DataType, Field, Float16Type, Float32Type, Float64Type};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::error;
use crate::table::Table;

#[pyclass(frozen, module = "evalql._native")]
pub struct Column {
    pub data_type: DataType,
    pub chunks: Vec<ArrayRef>,
}

impl From<ArrayRef> for Column {
    fn from(array: ArrayRef) -> Self {
        Self {
            data_type: array.data_type().clone(),
            chunks: vec![array],
        }
    }
}

#[pymethods]
impl Column {
    /// Shares the memory of a C-contiguous NumPy array in this machine's byte order.
    /// Each row of a matrix becomes a list.
    #[staticmethod]
    fn from_numpy(array: &Bound<'_, PyAny>, nan_is_missing: bool) -> PyResult<Self> {
        let interface = array.getattr("__array_interface__")?;
        let shape: Vec<usize> = interface.get_item("shape")?.extract()?;
        let (address, _read_only): (usize, bool) = interface.get_item("data")?.extract()?;
        let code: PyBackedStr = interface.get_item("typestr")?.extract()?;
        let data_type = numpy_type(&code[1..])?;
        let len = shape.iter().product::<usize>();
        let size = len * data_type.primitive_width().unwrap_or(1);
        let start = NonNull::new(address as *mut u8).unwrap_or(NonNull::dangling());
        let owner = Arc::new(AssertUnwindSafe(array.clone().unbind()));
        // SAFETY: the array holds `size` bytes from `start`, and `owner` keeps it alive.
        let buffer = unsafe { Buffer::from_custom_allocation(start, size, owner) };

        let mut values = array_of(data_type, len, buffer)?;
        if nan_is_missing && let Some(nulls) = nans(&values) {
            let data = values.into_data().into_builder().nulls(Some(nulls));
            values = make_array(data.build().map_err(error)?);
        }
        if let [rows, width] = shape[..] {
            let item = Arc::new(Field::new_list_field(values.data_type().clone(), true));
            let width = width.try_into()?;
            let lists = FixedSizeListArray::try_new_with_length(item, width, values, None, rows);
            values = Arc::new(lists.map_err(error)?);
        }
        Ok(values.into())
    }

    #[staticmethod]
    fn from_nones(values: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(new_null_array(&DataType::Null, values.len()?).into())
    }

    #[staticmethod]
    fn from_bools(values: Vec<Option<bool>>) -> Self {
        Self::from(Arc::new(BooleanArray::from(values)) as ArrayRef)
    }

    #[staticmethod]
    fn from_ints(values: Vec<Option<i64>>) -> Self {
        Self::from(Arc::new(Int64Array::from(values)) as ArrayRef)
    }

    #[staticmethod]
    fn from_floats(values: Vec<Option<f64>>) -> Self {
        Self::from(Arc::new(Float64Array::from(values)) as ArrayRef)
    }

    #[staticmethod]
    fn from_strs(values: Vec<Option<PyBackedStr>>) -> Self {
        let texts = values.iter().map(Option::as_deref);
        Self::from(Arc::new(texts.collect::<LargeStringArray>()) as ArrayRef)
    }

    /// The first column of the table.
    #[staticmethod]
    fn from_table(table: &Table) -> Self {
        let evalql::Table { schema, batches } = &table.0;
        Self {
            data_type: schema.field(0).data_type().clone(),
            chunks: batches.iter().map(|it| it.column(0).clone()).collect(),
        }
    }

    pub fn __len__(&self) -> usize {
        self.chunks.iter().map(Array::len).sum()
    }
}

fn numpy_type(code: &str) -> PyResult<DataType> {
    Ok(match code {
        "b1" => DataType::Boolean,
        "i1" => DataType::Int8,
        "i2" => DataType::Int16,
        "i4" => DataType::Int32,
        "i8" => DataType::Int64,
        "u1" => DataType::UInt8,
        "u2" => DataType::UInt16,
        "u4" => DataType::UInt32,
        "u8" => DataType::UInt64,
        "f2" => DataType::Float16,
        "f4" => DataType::Float32,
        "f8" => DataType::Float64,
        _ => return Err(PyTypeError::new_err(format!("Arrow has no type {code}"))),
    })
}

fn array_of(data_type: DataType, len: usize, buffer: Buffer) -> PyResult<ArrayRef> {
    if data_type == DataType::Boolean {
        let bits = BooleanBuffer::collect_bool(len, |row| buffer[row] != 0);
        return Ok(Arc::new(BooleanArray::new(bits, None)));
    }
    let data = ArrayData::builder(data_type).len(len).add_buffer(buffer);
    Ok(make_array(data.align_buffers(true).build().map_err(error)?))
}

/// NULL at each NaN, if there is one.
fn nans(array: &dyn Array) -> Option<NullBuffer> {
    fn mask<F: Copy>(values: &[F], is_nan: impl Fn(F) -> bool) -> Option<NullBuffer> {
        // A fold with no early exit vectorises.
        let any = values.iter().fold(false, |any, value| any | is_nan(*value));
        any.then(|| BooleanBuffer::collect_bool(values.len(), |row| !is_nan(values[row])).into())
    }
    match array.data_type() {
        DataType::Float16 => mask(array.as_primitive::<Float16Type>().values(), |v| v.is_nan()),
        DataType::Float32 => mask(array.as_primitive::<Float32Type>().values(), f32::is_nan),
        DataType::Float64 => mask(array.as_primitive::<Float64Type>().values(), f64::is_nan),
        _ => None,
    }
}
