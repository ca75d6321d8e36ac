"""What the rows of one run share: its sizes, its scratch folder and its profiler."""

import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from tests.benchmarks import meters
from tests.benchmarks.history import Histories
from tests.benchmarks.installation import has_history, install_release
from tests.benchmarks.profiling import sampled


class Bench:
    def __init__(self, scratch, *, quick, large, profiles):
        self.row = ""
        self.large = large
        self.histories = Histories(self)
        self._scratch = scratch
        self._quick = quick
        self._profiles = profiles
        self._profiles_taken = 0

    def size(self, usual, *, quick, large=None):
        return quick if self._quick else large if self.large and large else usual

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self._scratch))

    @cached_property
    def release(self):
        """Release 1.1, installed. None in a clone without its history."""
        return install_release(self.folder()) if has_history() else None

    def warm_up(self):
        time.sleep(self.size(1.5, quick=0.3))

    def per_unit(self, count, counters, least=1):
        # Long windows, since the median of short ones would leave out checkpoints and collections.
        windows = self.size(3, quick=1, large=5)
        return meters.per_unit(count, counters, windows, self.size(1.5, quick=1, large=3), least)

    @contextmanager
    def profiling(self, *pids):
        with ExitStack() as stack:
            for pid in pids if self._profiles else ():
                self._profiles_taken += 1
                file = self._profiles / f"{self._profiles_taken:02}-{self.row}.txt"
                stack.enter_context(sampled(pid, file))
            yield
