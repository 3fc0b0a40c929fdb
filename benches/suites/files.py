"""One F1 from files of other shapes, where reading is all of the work."""

from collections.abc import Iterator

import duckdb
import polars as pl
import tables
from formulas import F1, F1_SQL
from race import Race, Row, Workload, fastest, times
from rivals import Job, Rival
from tables import MILLION, Table

LARGE = Table(tables.binary, 20 * MILLION)


def f1(name: str, table: Table, where: str = "true") -> Workload:
    def polars(job: Job) -> object:
        return job.table().filter(pl.sql_expr(where)).select(F1).collect(engine="streaming").item()

    def duck(job: Job) -> object:
        path = job.path / "*.parquet" if job.path.is_dir() else job.path
        return duckdb.execute(f"SELECT {F1_SQL} FROM '{path}' WHERE {where}").fetchall()

    rivals = [Rival("Polars", polars, by_hand=True), Rival("DuckDB", duck, by_hand=True)]
    return Workload(name, table, "f1(p, y)", rivals, where=where)


WORKLOADS = [
    f1("Parquet, where a label is one of 20", LARGE, "slice = 'slice_03'"),
    f1("Parquet, where a score passes", LARGE, "score > 0.2"),
    f1("Parquet in 2,000 files", Table(tables.binary, 2 * MILLION, "shards")),
    f1("CSV of 1,000 columns", Table(tables.features, 20_000, "csv")),
    f1("CSV with long quoted text", Table(tables.reviews, 500_000, "csv")),
    f1("JSON Lines", Table(tables.binary, 2 * MILLION, "jsonl")),
]


def run(race: Race) -> Iterator[Row]:
    for workload in WORKLOADS:
        if result := race.against_rivals(workload):
            ours, best = result[0], fastest(result[1])
            yield {
                "workload": workload.name,
                "rows": f"{race.rows(workload.table):,}",
                "evalql": ours.time,
                "fastest by hand": str(best or ""),
                "ratio": times(best.seconds / ours.seconds if best else None),
            }
