"""The Elo scale and the prior that all the statistics share.

The sums are done in logits: a bot that leads by `d` logits scores 1 / (1 + exp(-d)) on average.
"""

import math

ELO_PER_LOGIT = 400 / math.log(10)
POOL_MEAN = 1500.0

PRIOR_DEVIATION = 600 / ELO_PER_LOGIT
"""How far from the mean a bot is thought to be before it plays.

This keeps a perfect record finite. A tighter prior pulls in the ends of a widely spread pool, and
their intervals then miss the truth too often.
"""

DEVIATIONS_95 = 1.959964
"""A normal distribution has 95% of its mass within this many standard deviations."""


def log_expected_score(lead: float) -> float:
    # In this form, exp cannot overflow at either extreme.
    return min(lead, 0.0) - math.log1p(math.exp(-abs(lead)))


def expected_score(lead: float) -> float:
    return math.exp(log_expected_score(lead))
