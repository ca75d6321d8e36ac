"""Linux's system calls, by number: the seccomp filter of a sandbox, and one that Python lacks."""

import errno
import platform
import struct
from typing import NamedTuple


class _Numbers(NamedTuple):
    x86_64: int
    aarch64: int


_ARCHITECTURE = _Numbers(0xC000003E, 0xC00000B7)
_KCMP, _KCMP_VM = _Numbers(312, 272), 1
# It would leave its core. This call must seem to work, or OpenMP aborts, and PyTorch with it.
_SCHED_SETAFFINITY = _Numbers(203, 122)
_REFUSED = {
    # The kernel would work for it on other cores.
    "io_uring_setup": _Numbers(425, 425),
    # It would hold memory that shows in no process.
    "memfd_create": _Numbers(319, 279),
    "memfd_secret": _Numbers(447, 447),
    "shmget": _Numbers(29, 194),
    "msgget": _Numbers(68, 186),
    "semget": _Numbers(64, 190),
    # It would reach the keys of the user who runs it.
    "add_key": _Numbers(248, 217),
    "request_key": _Numbers(249, 218),
    "keyctl": _Numbers(250, 219),
}

# From linux/filter.h and linux/seccomp.h.
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_AT_NUMBER, _AT_ARCHITECTURE, _FIRST_X32_CALL = 0, 4, 0x40000000
_ALLOW, _SKIP = 0x7FFF0000, 0x00050000
_FAIL = _SKIP | errno.ENOSYS  # As on an old kernel, so that a library does without.


def are_known() -> bool:
    return platform.machine() in _Numbers._fields


def seccomp_filter() -> bytes:
    """A program in classic BPF. Each instruction has its two jumps, and its operand."""
    fail = _RETURN, 0, 0, _FAIL
    program = [(_LOAD, 0, 0, _AT_ARCHITECTURE), (_IF_EQUAL, 1, 0, _here(_ARCHITECTURE)), fail]
    program += [(_LOAD, 0, 0, _AT_NUMBER), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), fail]
    program += [(_IF_EQUAL, 0, 1, _here(_SCHED_SETAFFINITY)), (_RETURN, 0, 0, _SKIP)]
    for numbers in _REFUSED.values():
        program += [(_IF_EQUAL, 0, 1, _here(numbers)), fail]
    return b"".join(struct.pack("HBBI", *each) for each in [*program, (_RETURN, 0, 0, _ALLOW)])


def have_one_memory(first: int, second: int) -> bool:
    """For two threads. False if the kernel will not say."""
    import ctypes

    return are_known() and not ctypes.CDLL(None).syscall(
        _here(_KCMP), first, second, _KCMP_VM, 0, 0
    )


def _here(numbers: _Numbers) -> int:
    return numbers.x86_64 if platform.machine() == "x86_64" else numbers.aarch64
