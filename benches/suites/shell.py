"""The time to the prompt, and the report against one grouped AUC on the same table."""

import os
import pty
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tables
from numpy.random import Generator
from race import Race, Row, Workload, times
from tables import MILLION, Array, Columns, Table


def sliced(rng: Generator, ids: Array, rows: int) -> Columns:
    return tables.audited(rng, ids, rows) | {"age": rng.integers(18, 90, size=len(ids))}


def reach_prompt(command: list[str]) -> None:
    """Starts the shell on a pseudo-terminal, and leaves it as soon as it prompts."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as shell:
        os.close(theirs)
        shown = b""
        while b"evalql> " not in shown:
            shown += os.read(ours, 4096)
        shell.kill()
    os.close(ours)


def run(race: Race) -> Iterator[Row]:
    workload = Workload("grouped AUC", Table(sliced, 20 * MILLION), "auc(score, y)", key="slice")
    binary, path = str(race.binary), str(race.path(workload.table))
    prompt = race.call("prompt", lambda: reach_prompt([binary, path]))
    yield {"workload": prompt.name, "evalql": prompt.time, "of one AUC": "", "must": "50 ms"}
    if not (auc := race.evalql(workload)):
        return
    yield {"workload": workload.name, "evalql": auc.time, "of one AUC": "", "must": ""}
    with tempfile.TemporaryDirectory() as folder:
        command = [binary, "report", path, "--truth=y", "--score=score", "--by=slice,cohort,age"]
        command += ["-o", str(Path(folder, "report.html"))]
        report = race.call("report", lambda: subprocess.run(command, check=True))
    ratio = times(report.seconds / auc.seconds)
    yield {"workload": report.name, "evalql": report.time, "of one AUC": ratio, "must": "25×"}
