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
_STEP_ACCURACY = 1e-6


class Results(NamedTuple):
    """One row for each pair that has met, with the players numbered from 0."""

    players: int
    first: Integers
    second: Integers
    first_points: Floats
    games: Floats

    def leads(self, strengths: Floats) -> Floats:
        """For each pair, how far its first player is ahead."""
        return strengths[self.first] - strengths[self.second]

    def per_player(self, for_first: Floats, for_second: Floats) -> Floats:
        """Add up, for each player, what its side of each of its pairs is given."""
        as_first = np.bincount(self.first, for_first, self.players)
        as_second = np.bincount(self.second, for_second, self.players)
        return np.asarray(as_first + as_second, dtype=np.float64)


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
        step = _newton_step(results, strengths)
        swing = float(np.abs(results.leads(step)).max())
        if swing < _LAST_STEP:
            strengths += step
            break
        # A full step can overshoot on lopsided results. The curvature changes by at most a factor
        # of exp(swing) along it, so this share of the step is certain to improve the fit.
        strengths += step * math.log1p(swing) / swing
    covariance = np.linalg.inv(_curvature(results, strengths))
    return Posterior(strengths - strengths.mean(), np.asarray(covariance, dtype=np.float64))


def _expected_scores(results: Results, strengths: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(results.leads(strengths) / 2)


def _information(results: Results, strengths: Floats) -> Floats:
    """How firmly each pair's games hold the difference between the two."""
    expected = _expected_scores(results, strengths)
    return results.games * expected * (1 - expected)


def _newton_step(results: Results, strengths: Floats) -> Floats:
    """Solve curvature @ step = slope by conjugate gradients, scaled by the diagonal.

    This only ever walks the list of pairs, where a dense solver would take cubic time per step.
    """
    information = _information(results, strengths)
    diagonal = results.per_player(information, information) + _PRIOR_PRECISION
    surprise = results.first_points - results.games * _expected_scores(results, strengths)
    residual = results.per_player(surprise, -surprise) - _PRIOR_PRECISION * strengths

    step = np.zeros(results.players)
    direction = residual / diagonal
    error = residual @ direction
    tolerance = error * _STEP_ACCURACY**2
    for _ in range(2 * results.players):
        if error <= tolerance:
            break
        pull = information * results.leads(direction)
        response = results.per_player(pull, -pull) + _PRIOR_PRECISION * direction
        distance = error / (direction @ response)
        step += distance * direction
        residual -= distance * response
        previous_error, error = error, residual @ (residual / diagonal)
        direction = residual / diagonal + direction * error / previous_error
    return step


def _curvature(results: Results, strengths: Floats) -> Floats:
    """The Hessian of the log posterior, negated."""
    information = _information(results, strengths)
    curvature = np.zeros((results.players, results.players))
    curvature[results.first, results.second] = -information
    curvature[results.second, results.first] = -information
    np.fill_diagonal(curvature, _PRIOR_PRECISION - curvature.sum(axis=1))
    return curvature
