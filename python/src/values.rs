//! Arrow arrays as Python values.

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, DurationMicrosecondType, Float64Type, Int64Type, TimeUnit, UInt64Type,
};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::error;

type Value<'py> = Bound<'py, PyAny>;

/// A value for each row, with `None` for NULL. A type that Python lacks comes as text.
pub fn of<'py>(py: Python<'py>, array: &dyn Array) -> PyResult<Vec<Value<'py>>> {
    use DataType::*;
    let to = |data_type| cast(array, &data_type).map_err(error);
    let parsed = |parser: Value<'py>| {
        let texts = to(LargeUtf8)?;
        each(py, texts.as_string::<i64>(), |text| parser.call1((text,)))
    };
    let iso = |class| {
        let class = py.import("datetime")?.getattr(class)?;
        parsed(class.getattr("fromisoformat")?)
    };
    match array.data_type() {
        Boolean => each(py, array.as_boolean(), Ok),
        UInt64 => each(py, array.as_primitive::<UInt64Type>(), Ok),
        kind if kind.is_integer() => each(py, to(Int64)?.as_primitive::<Int64Type>(), Ok),
        kind if kind.is_floating() => each(py, to(Float64)?.as_primitive::<Float64Type>(), Ok),
        kind if kind.is_decimal() => parsed(py.import("decimal")?.getattr("Decimal")?),
        Date32 => iso("date"),
        Date64 => of(py, &to(Date32)?),
        Time32(_) | Time64(_) => iso("time"),
        Timestamp(..) => iso("datetime"),
        Duration(_) => {
            let timedelta = py.import("datetime")?.getattr("timedelta")?;
            let spans = to(Duration(TimeUnit::Microsecond))?;
            let spans = spans.as_primitive::<DurationMicrosecondType>();
            each(py, spans, |span| timedelta.call1((0, 0, span)))
        }
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => {
            each(py, to(LargeBinary)?.as_binary::<i64>(), Ok)
        }
        Dictionary(_, values) => of(py, &to(values.as_ref().clone())?),
        List(item) | LargeList(item) | FixedSizeList(item, _) => {
            let lists = to(LargeList(item.clone()))?;
            let list = |items: ArrayRef| PyList::new(py, of(py, &items)?);
            each(py, lists.as_list::<i64>().iter(), list)
        }
        Map(..) => each(py, array.as_map().iter(), |entries| {
            let keys = of(py, entries.column(0))?;
            dict(py, keys.into_iter().zip(of(py, entries.column(1))?))
        }),
        Struct(_) => records(py, array.as_struct()),
        _ => each(py, to(LargeUtf8)?.as_string::<i64>(), Ok),
    }
}

fn each<'py, T, U: IntoPyObject<'py>>(
    py: Python<'py>,
    items: impl IntoIterator<Item = Option<T>>,
    convert: impl Fn(T) -> PyResult<U>,
) -> PyResult<Vec<Value<'py>>> {
    let value = |item: Option<T>| item.map(&convert).transpose()?.into_bound_py_any(py);
    items.into_iter().map(value).collect()
}

fn records<'py>(py: Python<'py>, array: &StructArray) -> PyResult<Vec<Value<'py>>> {
    let fields = array.fields().iter().zip(array.columns());
    let columns = fields
        .map(|(field, column)| Ok((PyString::new(py, field.name()).into_any(), of(py, column)?)))
        .collect::<PyResult<Vec<_>>>()?;
    let rows = (0..array.len()).map(|row| array.is_valid(row).then_some(row));
    each(py, rows, |row| {
        let cells = columns.iter();
        dict(py, cells.map(|(name, it)| (name.clone(), it[row].clone())))
    })
}

fn dict<'py>(
    py: Python<'py>,
    entries: impl Iterator<Item = (Value<'py>, Value<'py>)>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (key, value) in entries {
        dict.set_item(key, value)?;
    }
    Ok(dict)
}
