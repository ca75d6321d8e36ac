"""Finding a process's descendants in Linux's /proc.

Most users cannot make a cgroup. psutil would read every process on the machine, which is too slow
to do after a move.
"""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

# ruff: noqa: PTH208 (making a Path takes longer than reading one of these files)

Family = dict[int, list[str]]
"""Each process, with the folders of its threads. Parents come first, and then the oldest."""


def can_measure() -> bool:
    return sys.platform == "linux" and os.access("/proc/thread-self/children", os.R_OK)


def family_of(known: Iterable[int]) -> Family:
    """Those of these processes that are still there, and all their descendants."""
    family: Family = {}
    waiting = list(known)
    for pid in waiting:
        if pid not in family:
            with suppress(OSError):
                family[pid] = [f"/proc/{pid}/task/{id}" for id in os.listdir(f"/proc/{pid}/task")]
            for thread in family.get(pid, ()):
                waiting += map(int, read(f"{thread}/children").split())
    return family


def stat_fields(folder: str) -> list[bytes]:
    """From the state on, which is field 3 in proc(5). Empty if it has ended."""
    return read(f"{folder}/stat").rpartition(b")")[2].split()


def read(path: str) -> bytes:
    """Empty if the process has ended."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.readall()
    except OSError:
        return b""
