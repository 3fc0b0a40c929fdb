"""Times evalql and its rivals on one workload, and checks that their answers agree."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from rivals import Job, Rival
from tables import Table

LAUNCH = [sys.executable, "-S", str(Path(__file__).with_name("launch.py"))]
# A contestant runs again only while its runs so far took less than this.
BUDGET_SECONDS = 2

Row = dict[str, str]


@dataclass(frozen=True)
class Workload:
    """`select` over `table`, grouped by `key`. `then` condenses a result too long to print."""

    name: str
    table: Table
    select: str
    rivals: Sequence[Rival] = ()
    key: str | None = None
    then: str | None = None
    tolerance: float = 1e-6
    where: str | None = None

    @property
    def sql(self) -> str:
        grouping = f" GROUP BY {self.key}" if self.key else ""
        if self.then:
            return f"SELECT {self.then} FROM (SELECT {self.select} FROM t{grouping})"
        if self.key:
            return f"SELECT {self.key}, {self.select} FROM t{grouping} ORDER BY {self.key}"
        return f"SELECT {self.select} FROM t" + (f" WHERE {self.where}" if self.where else "")

    def columns(self) -> dict[str, pl.DataType]:
        words = set(re.findall(r"\w+", self.select))
        return {name: kind for name, kind in self.table.schema().items() if name in words}

    def bare_scan(self) -> "Workload":
        """The same columns and groups, with a plain sum in place of the metric."""

        def number(name: str, kind: pl.DataType) -> str:
            if kind.is_numeric():
                return name
            return f"cardinality({name})" if kind.is_nested() else f"octet_length({name})"

        total = " + ".join(f"sum({number(*column)})" for column in self.columns().items())
        then = self.then and "sum(total)"
        return Workload("bare scan", self.table, f"{total} AS total", key=self.key, then=then)


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    answer: Any
    peak_bytes: int = 0
    by_hand: bool = False

    def __str__(self) -> str:
        return f"{self.name} {self.time}"

    @property
    def time(self) -> str:
        return f"{self.seconds:.3g} s" if self.seconds >= 0.01 else f"{self.seconds * 1e3:.2g} ms"

    @property
    def peak(self) -> str:
        return f"{self.peak_bytes / 2**20:,.0f} MiB"


def numbers(value: Any) -> Iterator[float]:
    """The numbers in a JSON value, in order. Other text than infinity is a name or a label."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers(item)
    elif not isinstance(value, str):
        yield np.nan if value is None else value
    elif value.lower() in ("inf", "infinity"):
        yield np.inf


def fastest(timings: Sequence[Timing], by_hand: bool | None = None) -> Timing | None:
    of_kind = [timing for timing in timings if by_hand in (None, timing.by_hand)]
    return min(of_kind, key=lambda timing: timing.seconds, default=None)


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}×" if ratio < 10 else f"{ratio:,.0f}×"


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


@dataclass
class Race:
    """The command line's settings, and the faults found so far."""

    binary: Path
    data: Path
    scale: float
    only: Sequence[str]
    rivals: str
    repeats: int
    timeout: int
    faults: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return not self.only or name.startswith(tuple(self.only))

    def rows(self, table: Table) -> int:
        return min(table.rows, max(1000, round(table.rows * self.scale)))

    def path(self, table: Table) -> Path:
        return table.cached(self.data, self.rows(table))

    def best(self, run: Callable[[], Timing]) -> Timing:
        timings = [run()]
        while len(timings) < self.repeats and sum(t.seconds for t in timings) < BUDGET_SECONDS:
            timings.append(run())
        best = min(timings, key=lambda timing: timing.seconds)
        print(f"  {best}", file=sys.stderr)
        return best

    def evalql(self, workload: Workload, *options: str, sql: str | None = None) -> Timing | None:
        """Times the command as a whole process. A failure is recorded, and gives None."""
        command = [*LAUNCH, str(self.timeout), str(self.binary), f"t={self.path(workload.table)}"]
        command += ["--format", "json", "-c", sql or workload.sql, *options]

        def run() -> Timing:
            output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            answer, seconds, peak = output.rsplit(maxsplit=2)
            return Timing("evalql", float(seconds), json.loads(answer), int(peak))

        print(workload.name, *options, file=sys.stderr)
        try:
            return self.best(run)
        except subprocess.CalledProcessError as error:
            self.faults.append(f"{workload.name}: {error.stderr.strip()}")
            return None

    def call(self, name: str, function: Callable[[], Any], by_hand: bool = False) -> Timing:
        def run() -> Timing:
            start = time.perf_counter()
            answer = function()
            return Timing(name, time.perf_counter() - start, answer, by_hand=by_hand)

        return self.best(run)

    def field(self, workload: Workload, frame: pl.DataFrame | None = None) -> list[Timing]:
        """Times the rivals, from the file or from `frame`. The first listed is the fastest."""
        chosen = {
            "none": [],
            "fastest": [rival for rival in workload.rivals[:1] if not rival.slow],
            "close": [rival for rival in workload.rivals if not rival.slow],
            "all": workload.rivals,
        }[self.rivals]
        job = Job(self.path(workload.table), list(workload.columns()), workload.key, frame)
        return [self.call(rival.name, rival.on(job), rival.by_hand) for rival in chosen]

    def check(self, workload: Workload, ours: Timing, others: Sequence[Timing]) -> None:
        answer, tolerance = np.array(list(numbers(ours.answer))), workload.tolerance
        for other in others:
            theirs = np.ravel(other.answer).astype(float)
            if theirs.shape != answer.shape or not np.allclose(
                answer, theirs, rtol=tolerance, atol=tolerance, equal_nan=True
            ):
                self.faults.append(f"{workload.name}: evalql gave {answer}, {other.name} {theirs}")

    def against_rivals(self, workload: Workload) -> tuple[Timing, list[Timing]] | None:
        if not self.wants(workload.name) or not (ours := self.evalql(workload)):
            return None
        others = self.field(workload)
        self.check(workload, ours, others)
        return ours, others
