"""The `evalql` command."""

import signal
import sys

from ._native import run_shell


def main() -> int:
    # The shell handles Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_shell(["evalql", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
