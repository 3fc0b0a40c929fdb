"""Every function through the shell, the Rust library and Python, the farthest from the scan first.

The functions take the awkward shapes in turn. Those that share a summary share its cost, so each
summary meets every shape.
"""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from pathlib import Path

import evalql
import polars as pl
import tables
from race import Race, Row, Timing, Workload, times
from tables import SIZES, Table

REFERENCE = Path(__file__).parents[2] / "docs" / "functions.md"
# The SQL for each parameter, and for the options that bound a result or its cost.
VALUES = {"pred": "p", "truth": "y", "score": "score", "prob": "score", "scores": "probs"}
VALUES |= {"relevance": "grade", "group": "slice", "k": "2", "beta": "2", "threshold": "0.5"}
VALUES |= {"far": "0.01", "frr": "0.01", "fars": "[0.001, 0.01]", "p_target": "0.05"}
VALUES |= {"recall": "0.9", "precision": "0.7"}
BOUNDS = {"max_points": "1000", "resamples": "20"}
SECOND_MODELS = {"p": "y_nulls", "p_text": "y_dict", "p_dict": "y_text", "probs": "probs"}


@dataclass(frozen=True)
class Shape:
    name: str
    columns: dict[str, str]
    options: dict[str, str] = field(default_factory=dict)


SPAM = {"positive": "'spam'"}
SHAPES = [
    Shape("Float64", {"score": "score_f64"}),
    Shape("ties", {"score": "score_tied"}),
    Shape("weights", {}, {"weight": "grade"}),
    Shape("text labels", {"p": "p_text", "y": "y_text"}, SPAM),
    Shape("dictionary labels", {"p": "p_dict", "y": "y_dict"}, SPAM),
    Shape("NULLs", {"score": "score_nulls", "y": "y_nulls"}),
    Shape("sorted", {"score": "score_sorted"}),
]


def functions() -> Iterator[tuple[str, list[str], set[str]]]:
    """Each function of the reference, with the SQL of its arguments, and its options."""
    for family in REFERENCE.read_text().split("\n## "):
        for entry in family.split("\n### ")[1:]:
            name, parameters = re.findall(r"`(\w+)\(([\w, ]+)", entry)[0]
            arguments = [VALUES[parameter] for parameter in re.findall(r"\w+", parameters)]
            if family.startswith("Predicted numbers"):
                arguments = ["score", "w"]
            options = set(re.findall(r"\w+", "".join(re.findall(r"- Options: .*", entry))))
            yield name, arguments, options
            for twin, method in re.findall(r"`(\w+)` by ([^;\n]*)", entry):
                yield twin, arguments, options | ({"resamples"} if "bootstrap" in method else set())


def calls() -> Iterator[str]:
    shapes = cycle(SHAPES)
    for name, arguments, options in functions():
        takes = options - {"positive"} if "probs" in arguments else options
        shape = next(shape for shape in shapes if shape.options.keys() <= takes)
        arguments = [shape.columns.get(argument, argument) for argument in arguments]
        if name.endswith("_test"):
            arguments.insert(1, SECOND_MODELS.get(arguments[0], "w"))
        named = shape.options | {option: BOUNDS[option] for option in BOUNDS.keys() & options}
        arguments += [f"{option} => {value}" for option, value in named.items()]
        yield f"{name}({', '.join(arguments)})"
    yield from ["avg(argmax(probs))", "avg(score_of(probs, y))"]


def in_library(race: Race, workload: Workload) -> Timing:
    program = race.binary.parent / "examples" / "library"
    command = [str(program), str(race.path(workload.table)), workload.sql]
    return race.best(lambda: Timing("library", float(subprocess.check_output(command)), None))


def in_python(race: Race, workload: Workload, frame: pl.DataFrame) -> Timing:
    return race.call("Python", partial(evalql.sql, workload.sql, t=frame[list(workload.columns())]))


def run(race: Race) -> Iterator[Row]:
    ranked, scans = [], {}
    for size, rows in SIZES.items():
        table = Table(tables.awkward, rows)
        workloads = [Workload(f"{size} `{call}`", table, call) for call in calls()]
        workloads = [workload for workload in workloads if race.wants(workload.name)]
        frame = pl.read_parquet(race.path(table)) if workloads else pl.DataFrame()
        for workload in workloads:
            bare_scan = workload.bare_scan()
            if bare_scan not in scans:
                scans[bare_scan] = race.evalql(bare_scan)
            if (scan := scans[bare_scan]) and (shell := race.evalql(workload)):
                library, python = in_library(race, workload), in_python(race, workload, frame)
                distance = max(shell.seconds, library.seconds, python.seconds) / scan.seconds
                row = {"workload": workload.name, "shell": shell.time, "library": library.time}
                row |= {"Python, from Polars": python.time, "bare scan": scan.time}
                ranked.append((distance, row | {"slowest over the scan": times(distance)}))
    for _, row in sorted(ranked, key=lambda pair: -pair[0]):
        yield row
