"""What the organiser chooses about the shape of a tournament."""

from enum import StrEnum
from typing import NamedTuple


class Format(StrEnum):
    ROUND_ROBIN = "round-robin"
    SWISS = "swiss"
    KNOCKOUT = "knockout"
    GAUNTLET = "gauntlet"


class Rules(NamedTuple):
    format: Format
    games: int
    """Games in each pairing."""
    rounds: int = 0
    """Rounds of a Swiss; 0 lets the size of the field decide."""
