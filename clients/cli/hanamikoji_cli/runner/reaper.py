"""Ends a parent's children if it dies with no chance to, as by `kill -9`.

The parent runs this file as a script, and writes each child's process id to it. However the
parent ends, the system then closes the pipe.
"""

import os
import sys


def end_tree(pid: int, *, politely: bool = False) -> None:
    """Ends a child together with whatever it has started."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        import signal
        from contextlib import suppress

        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGTERM if politely else signal.SIGKILL)


if __name__ == "__main__":
    for line in sys.stdin.readlines():
        end_tree(int(line))
