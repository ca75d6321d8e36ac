"""The memory of a family of processes. What they share counts once.

It is measured, since a limit on address space would stop Java, Go and Node.js from starting.
"""

import re
from collections import Counter
from collections.abc import Iterable

from hanamikoji_runner.sandbox.procfs import Family, read
from hanamikoji_runner.sandbox.system_calls import have_one_memory

_FIELD = re.compile(rb"^(VmSwap|VmPTE|RssAnon|Pss_Anon|SwapPss):\s+(\d+)", re.MULTILINE)
_SHARED_BLOCK = re.compile(
    rb"^(\w+)-(\w+) ...s (\w+) \S+ (\d+) +(?:/dev/zero|\[anon_shmem)", re.MULTILINE
)


class Memory:
    def __init__(self) -> None:
        self._shared_blocks: dict[bytes, int] = {}

    def bytes_used(self, family: Family, in_files: int, limit: int) -> int:
        """Exact if it is over the limit. Below it, pages that a fork shares may count twice."""
        statuses = dict(filter(None, map(_status, family.values())))
        shared = in_files + self._shared_bytes(statuses)
        own = sum(each[b"RssAnon"] + each[b"VmSwap"] + each[b"VmPTE"] for each in statuses.values())
        if shared + own > limit:  # Only now, since this walks every page.
            own = sum(_share_of(each, statuses[each]) for each in _with_own_memory(statuses))
        return shared + own

    def _shared_bytes(self, threads: Iterable[str]) -> int:
        """Each block counts whole, since it keeps its pages when no process has them mapped."""
        blocks: dict[bytes, int] = {}
        for thread in threads:
            maps = read(f"{thread}/maps")
            if b"/dev/zero" in maps or b"[anon_shmem" in maps:
                for start, end, offset, inode in _SHARED_BLOCK.findall(maps):
                    size = int(offset, 16) + int(end, 16) - int(start, 16)
                    blocks[inode] = self._shared_blocks[inode] = max(
                        size, self._shared_blocks.get(inode, 0)
                    )
        self._shared_blocks = blocks
        return sum(blocks.values())


def _status(threads: list[str]) -> tuple[str, Counter[bytes]] | None:
    """Of a process, from its first thread that has not ended: only those show its memory."""
    return next(((each, found) for each in threads if (found := _fields(f"{each}/status"))), None)


def _with_own_memory(threads: Iterable[str]) -> list[str]:
    """While a process starts a program, by vfork(2), its child has the very same memory."""
    apart: dict[int, str] = {}
    for thread in threads:
        id = int(thread.rpartition("/")[2])
        if not any(have_one_memory(id, other) for other in apart):
            apart[id] = thread
    return list(apart.values())


def _share_of(thread: str, status: Counter[bytes]) -> int:
    """Its proportional set size: each page is divided among the processes that have it."""
    shares = _fields(f"{thread}/smaps_rollup")
    if b"Pss_Anon" not in shares:  # It has just ended, or will not be read.
        shares = _fields(f"{thread}/status")
        return shares[b"RssAnon"] + shares[b"VmSwap"]
    return shares[b"Pss_Anon"] + shares[b"SwapPss"] + status[b"VmPTE"]


def _fields(path: str) -> Counter[bytes]:
    return Counter({key: 1024 * int(kibibytes) for key, kibibytes in _FIELD.findall(read(path))})
