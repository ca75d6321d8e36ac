import math
import random

import pytest

from hanamikoji.ratings.sprt import Sprt
from tests.ratings.simulation import run_sprts, win_chance


def fed(results):
    sprt = Sprt(0, 50)
    for number, score in results:
        sprt.add(number, score)
    return sprt


@pytest.mark.parametrize(
    ("alpha", "beta", "draw_rate"), [(0.05, 0.05, 0), (0.05, 0.05, 0.2), (0.02, 0.2, 0)]
)
def test_both_error_rates_are_within_those_stated(alpha, beta, draw_rate):
    wrong_passes, _ = run_sprts(3000, 0, 0, 150, draw_rate, alpha=alpha, beta=beta)
    right_passes, _ = run_sprts(3000, 150, 0, 150, draw_rate, alpha=alpha, beta=beta)
    assert 0 < wrong_passes <= alpha
    assert 0 < 1 - right_passes <= beta


def test_the_llr_weighs_a_draw_as_half_a_win_and_half_a_loss():
    per_win, per_loss = math.log(win_chance(50) / 0.5), math.log(win_chance(-50) / 0.5)
    assert fed(enumerate([1, 1, 0, 0.5])).llr == pytest.approx(2.5 * per_win + 1.5 * per_loss)


def test_early_results_wait_for_the_games_that_began_before_them():
    sprt = fed((number, 1) for number in range(1, 200, 2))
    assert (sprt.verdict, sprt.games, sprt.llr) == ("open", 0, 0)
    sprt.add(0, 0)
    assert (sprt.wins, sprt.losses, sprt.draws) == (1, 1, 0)


def test_quick_wins_do_not_pass_an_equal_bot():
    rng = random.Random(0)
    as_begun = [(number, rng.choice([0, 1])) for number in range(2000)]
    wins_first = sorted(as_begun, key=lambda result: -result[1])
    late, prompt = fed(wins_first), fed(as_begun)
    assert (late.verdict, late.wins, late.losses) == ("fail", prompt.wins, prompt.losses)


def test_a_verdict_is_final():
    sprt = fed(enumerate([1] * 30 + [0] * 300))
    assert (sprt.verdict, sprt.losses) == ("pass", 0)
    assert sprt.llr >= sprt.bounds[1]


@pytest.mark.parametrize("results", [[(0, 1), (0, 1)], [(3, 1), (3, 0)], [(-1, 1)]])
def test_a_game_is_reported_once(results):
    with pytest.raises(ValueError, match="not awaited"):
        fed(results)


def test_a_score_is_a_win_a_draw_or_a_loss():
    with pytest.raises(ValueError, match="a score is"):
        fed([(0, 2)])


@pytest.mark.parametrize(
    "arguments", [(5, 5), (10, 0), (0, math.inf), (math.nan, 5), (0, 5, 0), (0, 5, 0.05, 1)]
)
def test_a_test_that_makes_no_sense_is_refused(arguments):
    with pytest.raises(ValueError, match="must"):
        Sprt(*arguments)
