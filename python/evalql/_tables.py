"""Python's tables and columns as Arrow. No library is imported until its data is met."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from numbers import Integral, Real
from types import NoneType
from typing import Any, Protocol, TypeAlias

from ._native import Column, Error, Table


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Source: TypeAlias = ArrowStream | Mapping[str, Any] | str | os.PathLike[str]

# A list takes the first kind that all of its values are.
SCALARS: list[tuple[type, Callable[[Sequence[Any]], Column]]] = [
    (NoneType, Column.from_nones),
    (bool, Column.from_bools),
    (Integral, Column.from_ints),
    (Real, Column.from_floats),
    (str, Column.from_strs),
]


def is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def has_pyarrow() -> bool:
    return find_spec("pyarrow") is not None


def to_table(name: str, source: Any) -> Table:
    # pandas's own stream needs PyArrow, and takes longer to set up than a small query takes to run.
    if is_a(source, "pandas", "DataFrame"):
        index = source.index
        levels = [level for level in index.names if level is not None and level not in source]
        named = [(level, index.get_level_values(level).to_series()) for level in levels]
        return join(name, [*named, *source.items()])
    if hasattr(source, "__arrow_c_stream__"):
        return Table.from_stream(source.__arrow_c_stream__())
    if isinstance(source, Mapping):
        return join(name, source.items())
    raise TypeError(
        f"the table {name} is a {type(source).__name__}; "
        "give a data frame, an Arrow stream, a dict of columns or a path"
    )


def join(table: str, items: Iterable[tuple[object, Any]]) -> Table:
    columns = [(str(name), to_column(f"column {name} of {table}", it)) for name, it in items]
    if len({len(column) for _, column in columns}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns)
        raise Error(f"the columns of {table} differ in length: {lengths}")
    return Table.from_columns(columns)


def to_column(what: str, values: Any) -> Column:
    try:
        if is_a(values, "pandas", "Series"):
            return from_pandas(values)
        if isinstance(values, list | tuple | range):
            return from_list(values)
        if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
            return from_pyarrow(values)
        if hasattr(values, "__array__"):
            return from_numpy(values)
        raise TypeError(f"it is a {type(values).__name__}, not an array or a list")
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise Error(f"cannot read {what}: {error}") from error


def from_pandas(series: Any) -> Column:
    if is_a(series.dtype, "numpy", "dtype") and series.dtype.kind in "biuf":
        return from_numpy(series.to_numpy(), nan_is_missing=True)
    if has_pyarrow():
        return from_pyarrow(series)
    return from_list(series.astype(object).where(series.notna(), None).tolist())


def from_numpy(values: Any, nan_is_missing: bool = False) -> Column:
    import numpy as np

    array = np.asanyarray(values)
    if array.ndim not in (1, 2):
        raise ValueError(f"it has {array.ndim} dimensions; give 1, or 2 for a list in each row")
    # A masked array lists its masked values as None.
    if array.dtype.kind in "OUT" or is_a(array, "numpy.ma", "MaskedArray"):
        return from_list(array.tolist())
    if array.dtype.kind not in "biuf":
        return from_pyarrow(array)
    native = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    return Column.from_numpy(native, nan_is_missing)


def from_list(values: Sequence[Any]) -> Column:
    present = set(map(type, values)) - {NoneType}
    for kind, convert in SCALARS:
        if all(issubclass(each, kind) for each in present):
            return convert(values)
    return from_pyarrow(values)


def from_pyarrow(values: Any) -> Column:
    if not has_pyarrow():
        raise TypeError("values other than numbers, Booleans or text of one kind need PyArrow")
    import pyarrow as pa

    return Column.from_table(Table.from_stream(pa.table([values], [""]).__arrow_c_stream__()))
