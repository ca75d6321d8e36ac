"""The Elo difference between two bots, from the games of one match."""

from collections.abc import Callable
from typing import NamedTuple

from hanamikoji.ratings.scale import (
    DEVIATIONS_95,
    ELO_PER_LOGIT,
    PRIOR_DEVIATION,
    expected_score,
    log_expected_score,
)

# The lead is the difference of two strengths, each under the ladder's prior.
_PRIOR_VARIANCE = 2 * PRIOR_DEVIATION**2
_FURTHEST_LEAD = 50.0
_HALVINGS = 50


class EloEstimate(NamedTuple):
    elo: float
    low: float
    """With `high`, the 95% interval."""
    high: float


def elo_difference(wins: int, losses: int, draws: int) -> EloEstimate:
    """How far the bot with these results is ahead of its opponent.

    The interval is a likelihood-ratio one, so it can be lopsided: 20-0 says much about how small
    the lead can be, and little about how large.
    """
    scored, conceded = wins + draws / 2, losses + draws / 2

    def log_posterior(lead: float) -> float:
        evidence = scored * log_expected_score(lead) + conceded * log_expected_score(-lead)
        return evidence - lead**2 / (2 * _PRIOR_VARIANCE)

    def rising(lead: float) -> bool:
        return scored - (scored + conceded) * expected_score(lead) > lead / _PRIOR_VARIANCE

    best = _boundary(rising, -_FURTHEST_LEAD, _FURTHEST_LEAD)
    cutoff = log_posterior(best) - DEVIATIONS_95**2 / 2

    def plausible(lead: float) -> bool:
        return log_posterior(lead) > cutoff

    low = _boundary(plausible, best, -_FURTHEST_LEAD)
    high = _boundary(plausible, best, _FURTHEST_LEAD)
    # Adding zero turns the -0.0 of an even match into 0.0.
    return EloEstimate(*(round(lead * ELO_PER_LOGIT, 3) + 0.0 for lead in (best, low, high)))


def _boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Bisect for the point at which a condition stops holding."""
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        if holds(middle):
            inside = middle
        else:
            outside = middle
    return inside
