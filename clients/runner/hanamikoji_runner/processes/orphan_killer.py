"""Ends a parent's children if it dies with no chance to, as by `kill -9`. Not for Windows.

The parent runs this file as a script. It writes a child's process id to it once when the child
starts, and again when it has ended. However the parent ends, the system then closes the pipe.
"""

import os
import signal
import sys
from contextlib import suppress


def signal_group(pid: int, number: int) -> None:
    """Signals a child together with whatever it has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, number)


if __name__ == "__main__":
    running: set[int] = set()
    for line in sys.stdin:
        running ^= {int(line)}
    for pid in running:
        signal_group(pid, signal.SIGKILL)
