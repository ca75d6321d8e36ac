"""What can go wrong while playing."""


class ArenaError(Exception):
    """Play cannot go on. The message is one line that names the cause and the fix."""


class BotError(ArenaError):
    """The author's bot is at fault. `details` has its traceback and the position, if any."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details
