"""The cores of this machine."""

import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle


def cores() -> int:
    """How many this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def pin_apart(pids: Sequence[int]) -> None:
    """Shares out the cores evenly. The order is random, or two commands would take the same."""
    assert sys.platform == "linux"
    shuffled = random.SystemRandom().sample(sorted(os.sched_getaffinity(0)), cores())
    for pid, core in zip(pids, cycle(shuffled)):
        os.sched_setaffinity(pid, {core})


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
