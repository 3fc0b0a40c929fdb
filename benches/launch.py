"""`launch.py TIMEOUT COMMAND...` runs the command, then prints its seconds and peak bytes.

Linux counts a parent's memory in its child's peak, so the parent must be as small as this script.
"""

import os
import signal
import sys
import time

timeout, *command = sys.argv[1:]
start = time.perf_counter()
child = os.posix_spawn(command[0], command, os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(int(timeout))
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - start
if status:
    sys.exit(f"exit status {os.waitstatus_to_exitcode(status)} after {seconds:.1f} s")
print(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
