"""A sequential probability ratio test: stop a match as soon as its answer is known."""

import math
from typing import Literal

from hanamikoji.ratings.scale import ELO_PER_LOGIT, log_expected_score

Verdict = Literal["pass", "fail", "open"]


class Sprt:
    """Decides between a lead of at most `elo0` ("fail") and of at least `elo1` ("pass").

    A wrong pass has a chance of at most `alpha`, and a wrong fail of at most `beta`.
    """

    def __init__(self, elo0: float, elo1: float, alpha: float = 0.05, beta: float = 0.05) -> None:
        if not -math.inf < elo0 < elo1 < math.inf:
            raise ValueError(f"elo0 must be below elo1, and both finite; got {elo0} and {elo1}")
        if not (0 < alpha < 1 and 0 < beta < 1):
            raise ValueError(f"alpha and beta must lie between 0 and 1; got {alpha} and {beta}")
        # Wald's usual bounds only approximate the error rates. These, 2% wider, guarantee them.
        self.bounds = (math.log(beta), -math.log(alpha))
        self.wins = 0
        self.losses = 0
        self.draws = 0
        lead0, lead1 = elo0 / ELO_PER_LOGIT, elo1 / ELO_PER_LOGIT
        self._per_win = log_expected_score(lead1) - log_expected_score(lead0)
        self._per_loss = log_expected_score(-lead1) - log_expected_score(-lead0)
        self._held_back: dict[int, float] = {}

    @property
    def games(self) -> int:
        """The games counted, which leaves out any held back or that came after the verdict."""
        return self.wins + self.losses + self.draws

    @property
    def llr(self) -> float:
        """The log-likelihood ratio. A draw weighs as half a win and half a loss."""
        half = self.draws / 2
        return (self.wins + half) * self._per_win + (self.losses + half) * self._per_loss

    @property
    def verdict(self) -> Verdict:
        lower, upper = self.bounds
        llr = self.llr
        if llr >= upper:
            return "pass"
        return "fail" if llr <= lower else "open"

    def add(self, number: int, score: float) -> None:
        """Report a score of 1, 0.5 or 0 for a game. Games are numbered from 0 as they begin.

        A result waits for all earlier ones. Otherwise short games would be counted first, and a
        bot that wins fast but loses slowly would pass on a biased sample.
        """
        if score not in (0, 0.5, 1):
            raise ValueError(f"a score is 1, 0.5 or 0; got {score}")
        if number < self.games or number in self._held_back:
            raise ValueError(f"game {number} is not awaited")
        self._held_back[number] = score
        while self.games in self._held_back and self.verdict == "open":
            self._count(self._held_back.pop(self.games))

    def _count(self, score: float) -> None:
        if score == 1:
            self.wins += 1
        elif score == 0:
            self.losses += 1
        else:
            self.draws += 1
