"""Ends a parent's children if it dies with no chance to, as by `kill -9`.

The parent runs this file as a script. It writes a child's process id to it once when the child
starts, and again when it has ended. However the parent ends, the system then closes the pipe.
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
    running: set[int] = set()
    for line in sys.stdin:
        running ^= {int(line)}
    for pid in running:
        end_tree(pid)
