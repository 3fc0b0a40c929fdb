"""The ways to run a rival. Each reads only the columns it needs, and answers in key order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import chdb
import duckdb
import numpy as np
import polars as pl


@dataclass(frozen=True)
class Job:
    path: Path
    columns: list[str]
    key: str | None
    in_memory: pl.DataFrame | None = None

    def table(self) -> pl.LazyFrame:
        if self.in_memory is not None:
            return self.in_memory.lazy()
        if self.path.suffix == ".jsonl":
            return pl.scan_ndjson(self.path)
        return (pl.scan_csv if self.path.suffix == ".csv" else pl.scan_parquet)(self.path)

    def scan(self) -> pl.LazyFrame:
        return self.table().select(*self.columns, *filter(None, [self.key]))


@dataclass(frozen=True)
class Rival:
    name: str
    run: Callable[[Job], Any]
    by_hand: bool = False
    slow: bool = False

    def on(self, job: Job) -> Callable[[], Any]:
        return lambda: self.run(job)


def slow(rival: Rival) -> Rival:
    """Marks a rival that runs only under `--rivals all`."""
    return replace(rival, slow=True)


def per_group(name: str, metric: Callable[[pl.DataFrame], Any], by_hand: bool = False) -> Rival:
    """A function of one group's rows. Polars, the quickest way we know, reads and splits them."""

    def run(job: Job) -> Any:
        table = job.scan().collect()
        if not job.key:
            return metric(table)
        groups = table.partition_by(job.key, as_dict=True, include_key=False)
        return np.concatenate([np.ravel(metric(groups[key])) for key in sorted(groups)])

    return Rival(name, run, by_hand)


def on_arrays(name: str, metric: Callable[..., Any], *columns: str, by_hand: bool = False) -> Rival:
    """A function of NumPy arrays; a column of lists is a matrix."""

    def array(column: pl.Series) -> Any:
        if column.dtype.is_nested():
            return column.explode().to_numpy().reshape(len(column), -1)
        return column.to_numpy()

    return per_group(name, lambda rows: metric(*(array(rows[c]) for c in columns)), by_hand)


def expressions(name: str, *metrics: pl.Expr, by_hand: bool = False) -> Rival:
    named = [metric.alias(f"m{i}") for i, metric in enumerate(metrics)]

    def run(job: Job) -> Any:
        if not job.key:
            return job.scan().select(named).collect().to_numpy()
        return job.scan().group_by(job.key).agg(named).sort(job.key).drop(job.key).collect().rows()

    return Rival(name, run, by_hand)


def statement(select: str, source: str, key: str | None, then: str | None = None) -> str:
    sql = f"SELECT {select} FROM {source}" + (f" GROUP BY {key}" if key else "")
    if then:
        return f"SELECT {then} FROM ({sql})"
    return sql + (f" ORDER BY {key}" if key else "")


def clickhouse(select: str, then: str | None = None) -> Rival:
    def run(job: Job) -> Any:
        sql = statement(select, f"file('{job.path}')", job.key, then)
        # Columns that cannot hold NULL are its faster kind.
        result = chdb.query(f"{sql} SETTINGS schema_inference_make_columns_nullable = 0", "TSV")
        return np.array(result.bytes().split(), float)

    return Rival("ClickHouse", run, by_hand=True)


def duck(select: str) -> Rival:
    def run(job: Job) -> Any:
        return duckdb.execute(statement(select, f"'{job.path}'", job.key)).fetchall()

    return Rival("DuckDB", run, by_hand=True)
