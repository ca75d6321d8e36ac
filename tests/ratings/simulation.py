"""Seeded experiments on players of known strength, for the tests and the statistics report."""

import math
import random
from statistics import fmean

from hanamikoji.ratings.fit import fit
from hanamikoji.ratings.match import elo_difference
from hanamikoji.ratings.sprt import Sprt
from hanamikoji.ratings.tallies import Tallies


def win_chance(lead):
    return 1 / (1 + 10 ** (-lead / 400))


def draw_strengths(count, spread, rng):
    """True ratings with a mean of exactly 1500, as the ladder's are."""
    drawn = [rng.gauss(0, spread) for _ in range(count)]
    shift = 1500 - fmean(drawn)
    return [strength + shift for strength in drawn]


def play(tallies, strengths, first, second, rng):
    won = rng.random() < win_chance(strengths[first] - strengths[second])
    tallies.add(first, second, int(won), int(not won), 0)


def random_games(strengths, games_each, rng):
    tallies = Tallies()
    for _ in range(len(strengths) * games_each // 2):
        play(tallies, strengths, *rng.sample(range(len(strengths)), 2), rng)
    return tallies


def ladder_coverage(pools, games_each, spread=200, pinned=False):
    """The share of intervals that hold the true rating, over pools of 20 players."""
    rng = random.Random(1)
    covered = []
    for _ in range(pools):
        strengths = draw_strengths(20, spread, rng)
        ladder = fit(
            random_games(strengths, games_each, rng), (0, strengths[0]) if pinned else None
        )
        if pinned:
            del ladder[0]
        covered += [line.low <= strengths[player] <= line.high for player, line in ladder.items()]
    return fmean(covered)


def match_coverage(matches, games):
    """The share of intervals that hold the true lead, which is up to 400 Elo either way."""
    rng = random.Random(2)
    covered = []
    for _ in range(matches):
        lead = rng.uniform(-400, 400)
        wins = sum(rng.random() < win_chance(lead) for _ in range(games))
        estimate = elo_difference(wins, games - wins, 0)
        covered.append(estimate.low <= lead <= estimate.high)
    return fmean(covered)


def at_random(player, candidates, rng):
    return rng.randrange(len(candidates))


def place_newcomers(choose, newcomers):
    """The mean games until a newcomer is no longer provisional, and the RMS error by then."""
    world, rng = random.Random(3), random.Random(4)
    strengths = draw_strengths(30, 300, world)
    settled = random_games(strengths, 400, world)
    newcomer = len(strengths)
    games, errors = [], []
    for _ in range(newcomers):
        truth = [*strengths, world.gauss(1500, 300)]
        tallies = settled.copy()
        ladder = fit(tallies)
        while newcomer not in ladder or ladder[newcomer].provisional:
            candidates = [ladder[player] for player in range(newcomer)]
            play(tallies, truth, newcomer, choose(ladder.get(newcomer), candidates, rng), rng)
            ladder = fit(tallies)
        games.append(ladder[newcomer].games)
        errors.append(ladder[newcomer].rating - (truth[newcomer] - fmean(truth) + 1500))
    return fmean(games), math.sqrt(fmean(error**2 for error in errors))


def run_sprts(runs, lead, elo0, elo1, draw_rate=0.0, **error_rates):
    """The share of tests that pass when the true lead is `lead`, and their mean length."""
    rng = random.Random(5)
    win_rate = win_chance(lead) - draw_rate / 2
    tests = [Sprt(elo0, elo1, **error_rates) for _ in range(runs)]
    for sprt in tests:
        while sprt.verdict == "open":
            luck = rng.random()
            sprt.add(
                sprt.games, 1 if luck < win_rate else 0.5 if luck < win_rate + draw_rate else 0
            )
    return fmean(sprt.verdict == "pass" for sprt in tests), fmean(sprt.games for sprt in tests)
