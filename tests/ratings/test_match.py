import math

import pytest

from hanamikoji.ratings.fit import fit
from hanamikoji.ratings.match import elo_difference
from hanamikoji.ratings.tallies import Tallies
from tests.ratings.simulation import match_coverage


def test_a_long_match_gives_the_textbook_figures():
    elo, low, high = elo_difference(7500, 2500, 0)
    margin = 1.96 * 400 / math.log(10) / math.sqrt(10_000 * 0.75 * 0.25)
    assert elo == pytest.approx(400 * math.log10(3), abs=0.1)
    assert (low, high) == pytest.approx((elo - margin, elo + margin), abs=0.1)


def test_the_other_bot_sees_the_mirror_image():
    elo, low, high = elo_difference(13, 5, 2)
    assert elo_difference(5, 13, 2) == pytest.approx((-elo, -high, -low))


def test_a_match_and_a_ladder_of_two_give_the_same_lead():
    tallies = Tallies()
    tallies.add(1, 2, 13, 5, 2)
    ladder = fit(tallies)
    lead = ladder[1].rating - ladder[2].rating
    assert elo_difference(13, 5, 2).elo == pytest.approx(lead, abs=0.01)


def test_no_games_claim_nothing():
    elo, low, high = elo_difference(0, 0, 0)
    assert str(elo) == "0.0"
    assert 1000 < high == -low < 2000


def test_a_perfect_match_is_finite_and_leaves_the_top_open():
    elo, low, high = elo_difference(20, 0, 0)
    assert 200 < low < elo < high < 2000
    assert high - elo > 1.5 * (elo - low)


@pytest.mark.parametrize("games", [20, 200])
def test_intervals_cover_the_true_lead_95_times_in_100(games):
    assert 0.93 <= match_coverage(2000, games) <= 0.97
