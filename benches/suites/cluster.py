"""What a cluster shuffles and spills. evalql-cluster must lie beside the binary. Linux only."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import tables
from race import Race, Row, Workload
from tables import MILLION, Table

BINARY = Table(tables.binary, 20 * MILLION)
WORKLOADS = [
    Workload("F1 by slice", BINARY, "f1(p, y)", key="slice"),
    Workload("AUC", BINARY, "auc(score, y)"),
    Workload("AUC by slice", BINARY, "auc(score, y)", key="slice"),
]
# So little that nearly every score is spilled.
EXECUTOR = ["executor", "--threads", "1", "--memory-limit", "16M"]


def size(files: Iterator[Path]) -> int:
    total = 0
    # Files come and go while they are counted.
    with suppress(FileNotFoundError):
        for file in files:
            total += file.stat().st_size
    return total


def spill_files(processes: list[int]) -> Iterator[Path]:
    """They have no names, so they are found through their descriptors."""
    files = (file for id in processes for file in Path(f"/proc/{id}/fd").iterdir())
    return (file for file in files if os.readlink(file).endswith("(deleted)"))


def measure(race: Race, workload: Workload) -> Iterator[Row]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*arguments: str) -> subprocess.Popen[str]:
            environment = os.environ | {"TMPDIR": str(scratch)}
            command = ["evalql-cluster", *arguments]
            server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
            stack.enter_context(server)
            stack.callback(server.kill)
            return server

        address = next(start("scheduler", "--port", "0").stdout or iter([])).strip()
        executors = [start(*EXECUTOR, "--scheduler", address).pid for _ in range(2)]
        local = race.evalql(workload)
        pool = stack.enter_context(ThreadPoolExecutor())
        query = pool.submit(race.evalql, workload, "--cluster", address)
        shuffled = spilled = 0
        while not query.done():
            shuffled = max(shuffled, size(scratch.rglob("*.arrow")))
            spilled = max(spilled, size(spill_files(executors)))
            time.sleep(0.02)
    if local and (remote := query.result()):
        if remote.answer != local.answer:
            race.faults.append(f"{workload.name}: {remote.answer}, but locally {local.answer}")
        rows = race.rows(workload.table)
        yield {
            "workload": workload.name,
            "rows": f"{rows:,}",
            "shuffled, bytes a row": f"{shuffled / rows:.2f}",
            "spilled, bytes a row": f"{spilled / rows:.2f}",
            "cluster": remote.time,
            "local": local.time,
        }


def run(race: Race) -> Iterator[Row]:
    os.environ["PATH"] = f"{race.binary.resolve().parent}{os.pathsep}{os.environ['PATH']}"
    for workload in WORKLOADS:
        if race.wants(workload.name):
            yield from measure(race, workload)
