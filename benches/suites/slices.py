"""`worst_slices` against sliceline. Both must put the planted slice first."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import tables
from race import Race, Row, Workload, fastest, numbers, times
from rivals import per_group
from sliceline import Slicefinder
from tables import ATTRIBUTES, MILLION, Table

CALL = f"worst_slices('t', 'accuracy(p, y)', {list(ATTRIBUTES)}, depth => 2, min_rows => 50)"


def sliceline_size(rows: pl.DataFrame) -> Any:
    codes = rows.select(pl.col(*ATTRIBUTES).cast(pl.Categorical).to_physical()).to_numpy()
    finder = Slicefinder(alpha=0.95, k=1, max_l=2, min_sup=50, verbose=False)
    finder.fit(codes, (rows["p"] != rows["y"]).cast(pl.Float64).to_numpy())
    return finder.top_slices_statistics_[0]["slice_size"]


def run(race: Race) -> Iterator[Row]:
    rivals = [per_group("sliceline", sliceline_size)]
    workload = Workload("10 columns, depth 2", Table(tables.planted, MILLION), CALL, rivals)
    if not (ours := race.evalql(workload, sql=f"SELECT * FROM {CALL} LIMIT 1")):
        return
    others = race.field(workload)
    size = int(pl.read_parquet(race.path(workload.table), columns=["weak"])["weak"].sum())
    for timing in [ours, *others]:
        if size not in numbers(timing.answer):
            race.faults.append(f"{timing.name} missed the slice of {size} rows: {timing.answer}")
    best = fastest(others)
    yield {
        "workload": workload.name,
        "rows": f"{race.rows(workload.table):,}",
        "evalql": ours.time,
        "peak memory": ours.peak,
        "rival": str(best or ""),
        "ratio": times(best.seconds / ours.seconds if best else None),
        "must": "10×",
    }
