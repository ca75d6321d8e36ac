"""The Bradley-Terry model with a normal prior, solved by Newton's method. All in logits."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hanamikoji.ratings.scale import PRIOR_DEVIATION

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_PRIOR_PRECISION = 1 / PRIOR_DEVIATION**2
_MAX_STEPS = 200
# Newton's method squares its error at each step, so a step this small leaves next to none.
_LAST_STEP = 1e-5


class Results(NamedTuple):
    """One row for each pair that has met, with the players numbered from 0."""

    players: int
    first: Integers
    second: Integers
    first_points: Floats
    games: Floats


class Posterior(NamedTuple):
    strengths: Floats
    """The likeliest strengths. The prior makes their mean zero."""
    covariance: Floats

    def variances_from_mean(self) -> Floats:
        """The variance of each strength minus the mean of all.

        Games tell only differences, so the raw variances also hold the prior's doubt about
        where the whole pool lies, which no number of games would shrink.
        """
        with_mean = self.covariance.mean(axis=1)
        variances: Floats = self.covariance.diagonal() - 2 * with_mean + with_mean.mean()
        return variances

    def variances_from(self, anchor: int) -> Floats:
        """The variance of each strength minus the anchor's."""
        with_anchor = self.covariance[anchor]
        variances: Floats = self.covariance.diagonal() - 2 * with_anchor + with_anchor[anchor]
        return variances


def solve(results: Results) -> Posterior:
    strengths = np.zeros(results.players)
    for _ in range(_MAX_STEPS):
        step = np.linalg.solve(_curvature(results, strengths), _slope(results, strengths))
        swing = float(np.abs(step[results.first] - step[results.second]).max())
        if swing < _LAST_STEP:
            strengths += step
            break
        # A full step can overshoot on lopsided results. The curvature changes by at most a factor
        # of exp(swing) along it, so this share of the step is certain to improve the fit.
        strengths += step * math.log1p(swing) / swing
    covariance = np.linalg.inv(_curvature(results, strengths))
    return Posterior(strengths - strengths.mean(), np.asarray(covariance, dtype=np.float64))


def _expected_scores(results: Results, strengths: Floats) -> Floats:
    lead = strengths[results.first] - strengths[results.second]
    return 0.5 + 0.5 * np.tanh(lead / 2)


def _slope(results: Results, strengths: Floats) -> Floats:
    """The gradient of the log posterior."""
    surprise = results.first_points - results.games * _expected_scores(results, strengths)
    as_first = np.bincount(results.first, surprise, results.players)
    as_second = np.bincount(results.second, surprise, results.players)
    return as_first - as_second - _PRIOR_PRECISION * strengths


def _curvature(results: Results, strengths: Floats) -> Floats:
    """The Hessian of the log posterior, negated."""
    expected = _expected_scores(results, strengths)
    information = results.games * expected * (1 - expected)
    curvature = np.zeros((results.players, results.players))
    curvature[results.first, results.second] = -information
    curvature[results.second, results.first] = -information
    np.fill_diagonal(curvature, _PRIOR_PRECISION - curvature.sum(axis=1))
    return curvature
