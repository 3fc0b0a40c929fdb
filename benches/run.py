"""Race evalql against its rivals and print a Markdown table. See docs/benchmarks.md."""

import argparse
import importlib
import sys
from pathlib import Path

from race import Race

TARGET = Path(__file__).parents[1] / "target"
SUITES = [
    "headline",
    "catalogue",
    "files",
    "shapes",
    "interfaces",
    "scale",
    "slices",
    "shell",
    "python",
    "cluster",
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("only", nargs="*", help="run the workloads whose names start with these")
    parser.add_argument("--binary", type=Path, default=TARGET / "release" / "evalql")
    parser.add_argument("--data", type=Path, default=TARGET / "bench", help="the cache of tables")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the rows of each table")
    parser.add_argument(
        "--rivals",
        choices=["none", "fastest", "close", "all"],
        default="close",
        help="close, the default, leaves out those many times slower than the fastest of their kind",
    )
    parser.add_argument("--repeats", type=int, default=5, help="the most runs of one contestant")
    parser.add_argument("--timeout", type=int, default=600, help="seconds for one run of evalql")
    options = vars(parser.parse_intermixed_args())
    suite = options.pop("suite")
    race = Race(**options)
    if suite != "python" and not race.binary.is_file():
        parser.error(f"{race.binary} is missing: run `cargo build --release`, or pass --binary")

    rows = list(importlib.import_module(f"suites.{suite}").run(race))
    if rows:
        for line in [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]:
            print("|", " | ".join(line), "|")
    elif not race.faults:
        parser.error(f"no workload of {suite} starts with {' or '.join(race.only)}")
    for fault in race.faults:
        print(f"FAILED {fault}", file=sys.stderr)
    return bool(race.faults)


if __name__ == "__main__":
    sys.exit(main())
