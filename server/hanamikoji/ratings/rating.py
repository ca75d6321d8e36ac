"""One player's line on the ladder."""

from typing import NamedTuple

PROVISIONAL_MARGIN = 100.0
"""A rating is provisional while its interval reaches further than this, in Elo, to each side."""


class Rating(NamedTuple):
    rating: float
    low: float
    """With `high`, the 95% interval."""
    high: float
    wins: int
    losses: int
    draws: int
    provisional: bool
    group: int
    """0 for the largest group linked by games. Ratings in different groups are not comparable."""

    @property
    def games(self) -> int:
        return self.wins + self.losses + self.draws
