"""The cores of this machine."""

import errno
import os
import random
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count


def cores() -> int:
    """How many this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def pin_apart(pids: Sequence[int]) -> None:
    """Gives each a core of its own. The choice is random, or two commands would take the same."""
    assert sys.platform == "linux"
    chosen = random.SystemRandom().sample(sorted(os.sched_getaffinity(0)), len(pids))
    for pid, core in zip(pids, chosen, strict=True):
        os.sched_setaffinity(pid, {core})


def claim_a_core() -> socket.socket:
    """Pins this thread to the core that the fewest others have claimed. Keep the result open.

    A claim is the name of a socket, which all users see and which ends with its process. Chance
    would not do for weeks: two workers on one machine could leave a core idle all that time.
    """
    assert sys.platform == "linux"
    claim, allowed = socket.socket(socket.AF_UNIX), sorted(os.sched_getaffinity(0))
    for turn, core in ((turn, core) for turn in count() for core in allowed):
        try:
            claim.bind(f"\0hanamikoji-core-{core}-{turn}")
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    os.sched_setaffinity(0, {core})
    return claim


@contextmanager
def on_one_core() -> Iterator[None]:
    """A process that this thread starts meanwhile stays on that core."""
    assert sys.platform == "linux"
    allowed = os.sched_getaffinity(0)
    pin_apart([0])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
