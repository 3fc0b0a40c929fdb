"""What a result turns into."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import evalql
import pyarrow as pa
import pytest

ROWS = [{"name": "a", "x": 0.5}, {"name": "b", "x": 2.0}]


def test_every_library_reads_a_result_more_than_once():
    result = evalql.sql("SELECT * FROM t ORDER BY name", t=pa.Table.from_pylist(ROWS))
    assert (len(result), result.columns) == (2, ["name", "x"])
    assert result.to_pylist() == ROWS
    assert result.to_pandas().to_dict("records") == ROWS
    assert result.to_polars().to_dicts() == ROWS
    assert pa.table(result).to_pylist() == ROWS
    assert duckdb.from_arrow(result).fetchall() == [("a", 0.5), ("b", 2.0)]


def test_no_rows_keep_their_columns():
    result = evalql.sql("SELECT 1 AS a WHERE false")
    assert result.to_pylist() == []
    assert list(result.to_pandas()) == result.to_polars().columns == ["a"]


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (2**64 - 1, pa.uint64()),
        (Decimal("-1.50"), None),
        (date(2020, 2, 29), pa.date32()),
        (date(2020, 2, 29), pa.date64()),
        (time(1, 2, 3, 4), None),
        (datetime(2020, 2, 29, 1, 2, 3, 4), pa.timestamp("ns")),
        (datetime(2020, 2, 29, 1, tzinfo=UTC), pa.timestamp("s", "Asia/Tokyo")),
        (timedelta(days=400, microseconds=1), None),
        (b"\xff", None),
        ("a", pa.dictionary(pa.int8(), pa.string())),
        ([[1, None], [], None], None),
        ({"a": [1.5], "b": None}, None),
        ({"k": 1}, pa.map_(pa.string(), pa.int8())),
    ],
)
def test_values_come_back_as_they_went(value, kind):
    result = evalql.sql("SELECT x FROM t", t={"x": pa.array([value, None], kind)})
    assert result.to_pylist() == [{"x": value}, {"x": None}]


def test_curves_are_lists_of_dicts():
    table = {"s": [0.75, 0.25], "y": [1, 0]}
    [row] = evalql.sql("SELECT pr_curve(s, y) AS curve FROM t", t=table).to_pylist()
    assert row["curve"] == [
        {"threshold": 0.75, "precision": 1.0, "recall": 1.0},
        {"threshold": 0.25, "precision": 0.5, "recall": 1.0},
    ]


def test_text_form():
    result = evalql.sql("SELECT * FROM t", t={"name": ["a", "\x1b[2J"], "x": [0.5, None]})
    assert repr(result).splitlines() == [
        "name       x",
        "---------  ----",
        "a          0.5",
        r"'\x1b[2J'  NULL",
        "2 rows",
    ]


def test_a_notebook_shows_the_first_rows_as_text():
    page = evalql.sql("SELECT * FROM t", t={"<i>": ["<b>"] * 1000})._repr_html_()
    assert "<th>&lt;i&gt;</th>" in page
    assert page.count("<td>&lt;b&gt;</td>") == 20
    assert "the first 20 of 1,000 rows" in page
