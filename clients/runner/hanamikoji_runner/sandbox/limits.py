"""The limits on a bot."""

from typing import NamedTuple

SUBMISSION_MEMORY = 1_000_000_000
MOST_THREADS_IN_PLAY = 256
MOST_BYTES_BUILT = 1_000_000_000
"""What a build may leave in its folder."""
FREE_BYTES_OF_FILES = 500_000_000
"""Up to this, the files that a bot starts with do not count as memory. A Rust bot has 350 MB."""


class Limits(NamedTuple):
    memory: int
    """In bytes, for all its processes together, and in a sandbox for the files that they write."""
    threads: int = MOST_THREADS_IN_PLAY
    """A process counts as at least one."""

    def in_a_build(self) -> "Limits":
        return Limits(max(self.memory, 4_000_000_000), threads=1024)
