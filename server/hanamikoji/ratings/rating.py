"""One player's line on the ladder."""

from typing import NamedTuple

ESTABLISHED_GAMES = 30
"""With fewer games, a rating is provisional.

The width of the interval cannot decide this. In a small pool, one newcomer widens every interval,
and a bot that wins nearly all its games keeps a wide one for hundreds of games.
"""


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

    @property
    def rank_key(self) -> tuple[bool, int, float]:
        """The order of the ladder and of seeds, lowest first."""
        return self.provisional, self.group, -self.low
