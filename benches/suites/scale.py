"""More rows than memory, and the cost of ten times the rows."""

from collections.abc import Iterator
from dataclasses import replace

import tables
from race import Race, Row, Workload, numbers, times, verdict
from tables import MILLION, Table

BASE = Table(tables.binary, 20 * MILLION)
LARGE = Table(tables.binary, 200 * MILLION)
BILLION = Table(tables.scores, 1000 * MILLION)
UNLIMITED = "--memory-limit", "1000G"
FOUR = (
    "auc(score, y) AS a, average_precision(score, y) AS b,"
    " eer(score, y) AS c, tar_at_far(score, y, 0.001) AS d"
)
MEANS = "avg(a), avg(b), avg(c), avg(d)"
# The resident memory allowed above the limit.
OVERHEAD_MIB = 512

# Each workload, its memory limit in MiB, and the most it may cost a row against BASE.
WORKLOADS = [
    (Workload("one group", BILLION, FOUR, tolerance=1e-12), 1024, 3),
    (Workload("20 groups", LARGE, FOUR, key="slice", tolerance=1e-12), 256, 3),
    (Workload("10M groups", LARGE, FOUR, key="member", then=MEANS, tolerance=1e-9), 256, 3),
    (Workload("linear f1", LARGE, "f1(p, y)"), None, 1.2),
    (Workload("linear auc", LARGE, "auc(score, y)"), None, 1.2),
]


def run(race: Race) -> Iterator[Row]:
    for workload, limit, most in WORKLOADS:
        if not race.wants(workload.name):
            continue
        base = race.evalql(replace(workload, table=BASE), *UNLIMITED)
        unlimited = race.evalql(workload, *UNLIMITED)
        ours = race.evalql(workload, "--memory-limit", f"{limit}MiB") if limit else unlimited
        if not (base and unlimited and ours):
            continue
        expected = replace(unlimited, name="unlimited", answer=list(numbers(unlimited.answer)))
        race.check(workload, ours, [expected])
        rows = race.rows(workload.table)
        cost = (ours.seconds / rows) / (base.seconds / race.rows(BASE))
        fits = not limit or ours.peak_bytes <= (limit + OVERHEAD_MIB) * 2**20
        yield {
            "workload": workload.name,
            "rows": f"{rows:,}",
            "limit": f"{limit:,} MiB" if limit else "none",
            "time": ours.time,
            "peak memory": ours.peak,
            "with no limit": f"{unlimited.time}, {unlimited.peak}",
            f"time a row, over {race.rows(BASE):,} rows": times(cost),
            "at most": f"{most}×",
            "within both": verdict(cost <= most and fits),
        }
