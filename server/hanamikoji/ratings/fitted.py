"""The ratings of a whole ladder, in a form that is quick to send to another process."""

from collections.abc import Sequence
from typing import Any

from hanamikoji.ratings.rating import Rating

_FIELDS = range(len(Rating._fields))


class Ratings(dict[int, Rating]):
    """By player.

    Pickled as columns of plain values, which takes a fraction of the time of as many named tuples.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        columns = [[rating[field] for rating in self.values()] for field in _FIELDS]
        return from_columns, (list(self), *columns)


def from_columns(players: Sequence[int], *fields: Sequence[Any]) -> Ratings:
    """Takes a column for each field of Rating, in their order."""
    return Ratings(zip(players, map(Rating._make, zip(*fields, strict=True)), strict=True))
