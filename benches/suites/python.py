"""The Python package on data in memory. It must be installed."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import evalql
import polars as pl
import tables
from formulas import AUC_LIBRARIES, polars_ds_counts, rapidstats_counts
from race import Race, Row, Timing, Workload, fastest, times
from sklearn.metrics import f1_score, roc_auc_score
from tables import MILLION, Table

LARGE = Table(tables.binary, 10 * MILLION)
SMALL = Table(tables.binary, 1000)
F1_LIBRARIES = [polars_ds_counts("f1"), rapidstats_counts("fbeta")]
GROUPED = [
    Workload("F1 by slice", LARGE, "f1(p, y)", F1_LIBRARIES, "slice"),
    Workload("AUC by slice", LARGE, "auc(score, y)", AUC_LIBRARIES, "slice"),
]
SINGLE_CALLS = [
    (Workload("F1, one call", SMALL, "f1(p, y)"), f1_score, "p"),
    (Workload("AUC, one call", SMALL, "auc(score, y)"), roc_auc_score, "score"),
]
FORMS: dict[str, Callable[[pl.DataFrame], Any]] = {
    "Polars": lambda frame: frame,
    "pandas": pl.DataFrame.to_pandas,
    "NumPy": lambda frame: {c.name: c.to_numpy() for c in frame if c.dtype.is_numeric()},
}


def query(sql: str, table: Any) -> Any:
    return evalql.sql(sql, t=table).to_pylist()


def compare(
    race: Race, workload: Workload, table: Any, form: str, others: list[Timing], must: float
) -> Row:
    ours = race.call(f"evalql from {form}", partial(query, workload.sql, table))
    race.check(workload, ours, others)
    best = fastest(others)
    return {
        "workload": workload.name,
        "rows": f"{race.rows(workload.table):,}",
        "from": form,
        "evalql": ours.time,
        "rival": str(best or ""),
        "ratio": times(best.seconds / ours.seconds if best else None),
        "must": f"{must}×",
    }


def load(race: Race, workload: Workload) -> pl.DataFrame:
    print(workload.name, file=sys.stderr)
    return pl.read_parquet(race.path(workload.table))


def run(race: Race) -> Iterator[Row]:
    for workload in GROUPED:
        if race.wants(workload.name):
            frame = load(race, workload)
            others = race.field(workload, frame)
            for form in ("Polars", "pandas"):
                yield compare(race, workload, FORMS[form](frame), form, others, 2)
    # A millisecond needs many runs to settle.
    race.repeats *= 40
    for workload, metric, pred in SINGLE_CALLS:
        if race.wants(workload.name):
            frame = load(race, workload)
            call = partial(metric, frame["y"].to_numpy(), frame[pred].to_numpy())
            others = [race.call("scikit-learn", call)]
            for form, convert in FORMS.items():
                yield compare(race, workload, convert(frame), form, others, 1)
