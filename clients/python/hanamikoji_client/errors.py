"""What can go wrong while playing."""

from hanamikoji.game.termination import Termination


class ArenaError(Exception):
    """Play cannot go on. The message is one line that names the cause and the fix."""


class ReplacedError(ArenaError):
    """Another program has connected with the same token."""


class Fault(ArenaError):
    """The author's bot has failed."""

    def __init__(
        self, message: str, details: str = "", termination: Termination = Termination.CRASH
    ) -> None:
        super().__init__(message)
        self.details = details
        """Its traceback and the position, if there are any."""
        self.termination = termination
        """How the game that this loses is recorded. NO_SHOW means that the bot did not start."""

    def of(self, name: str) -> "Fault":
        """With the bot's name, for a command that runs several."""
        return Fault(f"{name}: {self}", self.details, self.termination)
