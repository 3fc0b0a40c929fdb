"""What a table can be made from."""

import gc
import weakref
from pathlib import Path

import duckdb
import evalql
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import f1_score, roc_auc_score, top_k_accuracy_score

PREDS = Path(__file__).parents[2] / "examples" / "data" / "preds.csv"
FORMS = {
    "pandas": lambda frame: frame,
    "pandas categories": lambda frame: frame.astype({"class": "category", "y": "category"}),
    "pandas objects": lambda frame: frame.astype(object),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas index": lambda frame: frame.set_index(["class", "sex"]),
    "Polars": pl.from_pandas,
    "Polars categories": lambda frame: pl.from_pandas(frame).cast({"class": pl.Categorical}),
    "PyArrow": pa.table,
    "PyArrow reader": lambda frame: pa.table(frame).to_reader(max_chunksize=100),
    "DuckDB": lambda frame: duckdb.from_arrow(pa.table(frame)),
    "NumPy": lambda frame: {name: np.array(it.tolist()) for name, it in frame.items()},
    "lists": lambda frame: frame.to_dict("list"),
    "path": lambda _: PREDS,
    "path as text": lambda _: str(PREDS),
    "result": lambda frame: evalql.sql("SELECT * FROM t", t=frame),
}


def column(values):
    return [row["x"] for row in evalql.sql("SELECT x FROM t", t={"x": values}).to_pylist()]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_scikit_learns_answer(form):
    frame = pd.read_csv(PREDS)
    query = "SELECT class, f1(p, y) AS f1, auc(score, y) AS auc FROM t GROUP BY 1 ORDER BY 1"
    assert evalql.sql(query, t=FORMS[form](frame)).to_pylist() == [
        {
            "class": name,
            "f1": pytest.approx(f1_score(rows.y, rows.p), abs=1e-12),
            "auc": pytest.approx(roc_auc_score(rows.y, rows.score), abs=1e-12),
        }
        for name, rows in frame.groupby("class")
    ]


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_is_a_list_column(order):
    rng = np.random.default_rng(0)
    scores, y = rng.random((20_000, 7), np.float32).copy(order), rng.integers(7, size=20_000)
    result = evalql.sql("SELECT top_k_acc(s, y, 2) AS top FROM t", t={"s": scores, "y": y})
    assert result.to_pylist() == [{"top": pytest.approx(top_k_accuracy_score(y, scores, k=2))}]


@pytest.mark.parametrize("dtype", [*"?bhilBHILefd", ">i4", ">f8", "U", "T", "O"])
def test_numpy_types_and_strides(dtype):
    array = np.array([1, 0, 7, 0, 0, 3]).astype(dtype)
    for view in [array, array[::2], array[::-1], array[1:], array[:0]]:
        assert column(view) == view.tolist()


def test_unaligned_memory():
    memory = b"\0" + np.array([1.5, 2.5]).tobytes()
    assert column(np.frombuffer(memory, np.float64, offset=1)) == [1.5, 2.5]


def test_masked_values_are_missing():
    assert column(np.ma.array([1.0, 2.0], mask=[True, False])) == [None, 2.0]


@pytest.mark.parametrize("values", [[True, None], [2**62, None], [0.5, 1], ["é", None], [None], []])
def test_lists(values):
    assert column(values) == values


def test_columns_chunked_unevenly_stay_aligned():
    table = {"a": pa.chunked_array([[0], [], [1, 2, 3]]), "b": pa.chunked_array([[0, 1, 2], [3]])}
    rows = evalql.sql("SELECT a, b, c FROM t ORDER BY a", t=table | {"c": range(4)}).to_pylist()
    assert rows == [{"a": n, "b": n, "c": n} for n in range(4)]


def test_nan_is_missing_only_in_pandas():
    columns = {"s": np.array([0.9, np.nan, 0.1, 0.2]), "y": np.array([1, 1, 0, 0])}
    query = "SELECT auc(s, y) AS auc, count(s) AS n FROM t"
    for frame in [pd.DataFrame(columns), pd.DataFrame(columns, dtype=object)]:
        assert evalql.sql(query, t=frame).to_pylist() == [{"auc": 1.0, "n": 3}]
    for table in [columns, pl.DataFrame(columns)]:
        with pytest.raises(evalql.Error, match="NaN"):
            evalql.sql(query, t=table)


@pytest.mark.parametrize("form", [dict, pa.table, pl.DataFrame, pd.DataFrame])
def test_numbers_are_not_copied(form):
    table = form({"x": np.arange(100.0)})
    result = pa.table(evalql.sql("SELECT x FROM t", t=table))
    assert np.shares_memory(np.asarray(table["x"]), result["x"].chunk(0).to_numpy())


def test_an_array_lives_as_long_as_its_table():
    array = np.arange(100.0)
    alive = weakref.ref(array)
    session = evalql.Session()
    session.register("t", {"x": array})
    del array
    gc.collect()
    assert session.sql("SELECT sum(x) AS x FROM t").to_pylist() == [{"x": 4950}]
    session.sql("DROP TABLE t").to_pylist()
    assert alive() is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "differ in length: a has 1, b has 2"),
        ({"a": np.zeros((2, 2, 2))}, "column a of t: it has 3 dimensions"),
        ({"a": 5}, "column a of t: it is a int"),
        ({"a": [1, "x"]}, "column a of t"),
        ({"a": [2**70]}, "column a of t"),
        ({"a": np.zeros(2, complex)}, "column a of t"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), r"\ba\b"),
        ("missing.csv", "missing.csv"),
    ],
)
def test_bad_tables_name_the_cause(table, message):
    with pytest.raises(evalql.Error, match=message):
        evalql.sql("SELECT * FROM t", t=table)


def test_what_is_no_table():
    with pytest.raises(TypeError, match="the table t is a ndarray"):
        evalql.sql("SELECT 1", t=np.zeros(3))
