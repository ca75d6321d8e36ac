"""What came of a leg. These are stored as JSON, so a field may only be added, with a default."""

from msgspec import Struct

FAULTS_KEPT = 3


class FaultReport(Struct):
    """Of a fault, or of a loss on time."""

    cause: str
    details: str
    game_id: str
    opponent: str
    output: str = ""
    """The end of what the bot had printed, if the fault ended its process."""


class BotReport(Struct):
    """What one bot has done in a leg, or in several."""

    wins: int = 0
    no_shows: int = 0
    """The games that it lost unplayed, once it was started no more."""
    faults: int = 0
    timeouts: int = 0
    """Those of its faults that used up a clock."""
    first_faults: list[FaultReport] = []
    load_failed: bool = False
    has_answered: bool = False
    slowest_seconds: float = 0.0
    slowest_position: str = ""
    warning: str = ""
    output: str = ""

    def add(self, later: "BotReport") -> None:
        """Adds what feedback needs."""
        self.no_shows += later.no_shows
        self.faults += later.faults
        self.first_faults = [*self.first_faults, *later.first_faults][:FAULTS_KEPT]
        if later.slowest_seconds > self.slowest_seconds:
            self.slowest_seconds = later.slowest_seconds
            self.slowest_position = later.slowest_position
        self.warning = self.warning or later.warning
        self.output = later.output or self.output


class LegResult(Struct):
    reports: dict[str, BotReport]
    """By name."""
    draws: int
    double_losses: int
    """Games for which neither bot was started."""
