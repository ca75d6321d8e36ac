"""The limits on a bot, and what a process and all its descendants are using. For Linux only.

Memory is measured, since a limit on address space would stop Java, Go and Node.js from starting,
and since most users cannot make a cgroup. psutil would read every process on the machine to find
the descendants, which is too slow to do after a move.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

# ruff: noqa: PTH208 (making a Path takes longer than reading one of these files)

_FIELDS = re.compile(rb"^(VmHWM|RssFile|VmSwap|Threads):\s+(\d+)", re.MULTILINE)
_LONGEST_FILE = 65_536


class Limits(NamedTuple):
    memory: int
    """In bytes, for all its processes together."""
    threads: int = 256
    """A process counts as at least one."""
    file_size: int = 64_000_000
    """In bytes, for one file, and for each scratch folder as a whole."""

    def in_a_build(self) -> "Limits":
        return Limits(max(self.memory, 4_000_000_000), threads=2048, file_size=1_000_000_000)


class Usage(NamedTuple):
    memory: int
    """In bytes. Each process counts at its peak, and without the files that it has mapped."""
    threads: int


def can_measure() -> bool:
    return sys.platform == "linux" and os.access("/proc/thread-self/children", os.R_OK)


def usage_of(pid: int) -> Usage:
    kibibytes = threads = 0
    for member in family_of(pid):
        status = {key: int(n) for key, n in _FIELDS.findall(_read(f"/proc/{member}/status"))}
        kibibytes += status.get(b"VmHWM", 0) + status.get(b"VmSwap", 0) - status.get(b"RssFile", 0)
        threads += status.get(b"Threads", 0)
    return Usage(kibibytes * 1024, threads)


def family_of(pid: int) -> Iterator[int]:
    """The process, then its children, and so on, each generation from its oldest."""
    family = [pid]
    for member in family:
        yield member
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{member}/task"):
                family += map(int, _read(f"/proc/{member}/task/{thread}/children").split())


def _read(path: str) -> bytes:
    """Empty if the process has ended."""
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            return os.read(file, _LONGEST_FILE)
        finally:
            os.close(file)
    except OSError:
        return b""
