"""The CPU time and memory of a process, always with its threads and all its descendants."""

import statistics
import threading
import time
from contextlib import suppress

import psutil

from tests.processes import wait_for

_SECONDS_BETWEEN_LOOKS = 0.1


def cpu_seconds(pid):
    """User and system time so far, including that of children that have already ended."""
    return sum(sum(times[:4]) for times in _of_family(pid, psutil.Process.cpu_times).values())


def resident_bytes(pid):
    """A page that two processes share counts twice, so this errs on the high side."""
    return sum(memory.rss for memory in _of_family(pid, psutil.Process.memory_info).values())


def _of_family(pid, read):
    readings = {}
    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(pid)
        for member in [head, *head.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                readings[member.pid] = read(member)
    return readings


class Watch(threading.Thread):
    """Looks ten times a second, for what cannot be read afterwards."""

    def __init__(self, pid):
        super().__init__(daemon=True)
        self.peak_bytes = 0
        self._pid = pid
        self._leaving = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_exception):
        self._leaving.set()
        self.join()

    def run(self):
        while True:
            self.peak_bytes = max(self.peak_bytes, resident_bytes(self._pid))
            if self._leaving.wait(_SECONDS_BETWEEN_LOOKS):
                return


def per_unit(count, counters, windows, seconds, least):
    """How much each counter rises for each one that `count` does: the median over the windows.

    `count()` gives a running total and `counters()` a dict of them. "seconds" is added to it.
    A window goes on past its seconds until the count has risen by `least`.
    """

    def read():
        return count(), {**counters(), "seconds": time.monotonic()}

    rates = []
    done, before = read()
    for _ in range(windows):
        time.sleep(seconds)
        wait_for(lambda goal=done + least: count() >= goal)
        now_done, after = read()
        rates.append({name: (after[name] - before[name]) / (now_done - done) for name in after})
        done, before = now_done, after
    return {name: statistics.median(rate[name] for rate in rates) for name in before}


def seconds_for(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began
