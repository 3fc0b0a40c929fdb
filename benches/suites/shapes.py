"""Data that nothing was tuned to, at three sizes, the farthest from the bare scan first."""

from collections.abc import Iterator
from dataclasses import replace

import tables
from race import Race, Row, Workload, times
from tables import SIZES, Table

SPAM = "positive => 'spam'"
CALLS = {
    "Float64": ["auc(score_f64, y)", "average_precision(score_f64, y)", "log_loss(score_f64, y)"],
    "integer scores": ["auc(score_int, y)", "tar_at_far(score_int, y, 0.001)"],
    "ties": ["auc(score_tied, y)", "eer(score_tied, y)"],
    "weights": ["f1(p, y, weight => w)", "auc(score, y, weight => w)", "r2(score, y, weight => w)"],
    "text labels": [f"f1(p_text, y_text, {SPAM})", f"auc(score, y_text, {SPAM})"],
    "dictionary labels": [f"f1(p_dict, y_dict, {SPAM})", "mcc(p_dict, y_dict)"],
    "NULLs": ["f1(p, y_nulls)", "auc(score_nulls, y_nulls)", "brier(score_nulls, y_nulls)"],
    "sorted": ["auc(score_sorted, y)", "auc(-score_sorted, y)"],
    "100,000 classes": ["f1(p_many, y_many, 'macro')", "cohen_kappa(p_many, y_many)"],
}
GROUPED = {
    "one giant group": ("giant", ["f1(p, y)", "auc(score, y)"]),
    "many groups": ("member", ["f1(p, y)", "ece(score, y)", "f1(p_many, y_many, 'macro')"]),
}
WINDOWS = {
    "window by slice": ("PARTITION BY slice", ["f1(p, y)", "auc(score, y)"]),
    "running window": ("ORDER BY id", ["f1(p, y)"]),
    "sliding window": ("ORDER BY id ROWS 1000 PRECEDING", ["f1(p, y)"]),
}


def workloads(table: Table) -> Iterator[tuple[Workload, Workload]]:
    """Each workload with its bare scan."""
    plain = [(shape, (None, calls)) for shape, calls in CALLS.items()]
    for shape, (key, calls) in [*plain, *GROUPED.items()]:
        for call in calls:
            then = key and "avg(a)"
            workload = Workload(f"{shape}: `{call}`", table, f"{call} AS a", key=key, then=then)
            yield workload, workload.bare_scan()
    for shape, (window, calls) in WINDOWS.items():
        scan = Workload("bare scan", table, f"sum(p + y) OVER ({window}) AS a", then="avg(a)")
        for call in calls:
            yield (
                replace(scan, name=f"{shape}: `{call}`", select=f"{call} OVER ({window}) AS a"),
                scan,
            )


def run(race: Race) -> Iterator[Row]:
    ranked = []
    for size, rows in SIZES.items():
        for workload, bare_scan in workloads(Table(tables.awkward, rows)):
            workload = replace(workload, name=f"{size} {workload.name}")
            if not race.wants(workload.name):
                continue
            if (ours := race.evalql(workload)) and (scan := race.evalql(bare_scan)):
                distance = ours.seconds / scan.seconds
                row = {
                    "workload": workload.name,
                    "evalql": ours.time,
                    "peak memory": ours.peak,
                    "bare scan": scan.time,
                    "over the bare scan": times(distance),
                }
                ranked.append((distance, row))
    for _, row in sorted(ranked, key=lambda pair: -pair[0]):
        yield row
