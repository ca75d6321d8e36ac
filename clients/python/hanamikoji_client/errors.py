"""What can go wrong while playing."""

from collections.abc import Iterator
from contextlib import contextmanager


class ArenaError(Exception):
    """Play cannot go on. The message is one line that names the cause and the fix."""


class ReplacedError(ArenaError):
    """Another program has connected with the same token."""


class BotError(ArenaError):
    """The author's bot is at fault. `details` has its traceback and the position, if any."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


@contextmanager
def faults_of(name: str) -> Iterator[None]:
    """Puts the bot's name on its faults, for a command that runs several."""
    try:
        yield
    except BotError as fault:
        raise BotError(f"{name}: {fault}", fault.details) from None
