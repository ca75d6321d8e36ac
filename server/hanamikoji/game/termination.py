"""How a game ended, which is separate from who won."""

from enum import StrEnum


class Termination(StrEnum):
    """How a game ended. The values are those of the game record."""

    NORMAL = "normal"
    ROUND_LIMIT = "round_limit"
    TIMEOUT = "timeout"
    ILLEGAL_ACTION = "illegal_action"
    RESIGNED = "resigned"
    ABANDONED = "abandoned"
    NO_SHOW = "no_show"
    CRASH = "crash"
    HANG = "hang"
    MEMORY_LIMIT = "memory_limit"

    @property
    def is_forfeit(self) -> bool:
        return self not in (Termination.NORMAL, Termination.ROUND_LIMIT)


FORFEITS = tuple(each.value for each in Termination if each.is_forfeit)
FAULTS = (
    *(Termination.TIMEOUT, Termination.ILLEGAL_ACTION),
    *(Termination.CRASH, Termination.HANG, Termination.MEMORY_LIMIT),
)
"""The ways in which a program that we run can fail."""
LOST_ON_TIME = (Termination.TIMEOUT, Termination.ABANDONED)
