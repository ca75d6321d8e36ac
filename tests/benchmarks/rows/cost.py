"""What a decision costs one server, and how that changes with scale."""

import time
from collections import Counter
from contextlib import ExitStack

from tests.benchmarks.arena import SWISS, per_decision, single_server
from tests.benchmarks.baseline import round_trip_cpu
from tests.benchmarks.figures import Figure, compared, megabytes, us
from tests.benchmarks.meters import cpu_seconds, resident_bytes
from tests.processes import HANAMIKOJI, wait_for

WITHIN_AT_TEN_TIMES = 1.5
# What counts as no growth: allocators and caches move a little by themselves.
CONSTANT_MEMORY = 1.1


def busy(bench):
    """Server CPU per decision, refereed and stored, with 256 games in flight"""
    baseline = round_trip_cpu(bench)
    yield Figure("baseline: a bare round trip", us(baseline))
    yield from _beside(baseline, _costs(bench, 2, 256), "2 bots, 256 games each", at_most=1)
    # The fewer games share a connection, the fewer decisions share a frame.
    yield from _beside(baseline, _costs(bench, 16, 32), "16 bots, 32 games each", at_most=1)
    alone = _costs(bench, 512, 1, format=SWISS)  # Too many for a round robin.
    yield from _beside(baseline, alone, "512 bots, 1 game each", at_most=1)


def connections(bench):
    """Server CPU per decision among 512 bots with one game each, by turns with release 1.1"""
    commands = {"today": HANAMIKOJI} | ({"release": bench.release.command} if bench.release else {})
    playing, seconds = {}, Counter()
    with ExitStack() as stack:
        for name, command in commands.items():
            arena = stack.enter_context(single_server(bench.folder(), command))
            bots = arena.play(512, format=SWISS, move_time_ms=600_000)
            wait_for(lambda bots=bots: bots.call("tally").games >= 256)
            bots.call("hold_replies")
            playing[name] = arena, bots, bots.call("tally").decisions
        # Short turns, since the machine's speed drifts by more than the difference.
        for _ in range(bench.size(40, quick=3)):
            for name, (arena, bots, _) in playing.items():
                seconds[name] -= cpu_seconds(arena.pid)
                bots.call("release_replies")
                time.sleep(0.6)
                bots.call("hold_replies")
                time.sleep(0.15)
                seconds[name] += cpu_seconds(arena.pid)
        costs = {
            name: seconds[name] / (bots.call("tally").decisions - before)
            for name, (_, bots, before) in playing.items()
        }
    if bench.release:
        yield Figure("at release 1.1", us(costs["release"]))
        yield compared("today", costs["today"], costs["release"], us, at_most=0.75)
    else:
        yield Figure("today", us(costs["today"]))


def single(bench):
    """Server CPU per decision, refereed and stored, with one game in flight"""
    baseline = round_trip_cpu(bench)
    yield Figure("baseline: a bare round trip", us(baseline))
    yield from _beside(baseline, _costs(bench, 2, 1), "2 bots, 1 game", at_most=2.5)


def flight(bench):
    """Server CPU per decision with ten times the games in flight"""
    few, many = _costs(bench, 8, 64), _costs(bench, 8, 640)
    yield from _tenfold("256 games among 8 bots", few, "2,560 games among 8 bots", many)


def entrants(bench):
    """Server CPU per decision with ten times the entrants, in a round robin"""
    count = bench.size(50, quick=10)
    many = _costs(bench, 10 * count, 4)
    # More entrants mean either more games in flight, which is cheaper, or fewer to a connection,
    # which is dearer. Neither comparison is fair alone.
    for games_each, alike in [(4, "as many games each"), (40, "as many games in flight")]:
        few = _costs(bench, count, games_each)
        small = f"{count} bots, {games_each} games each"
        yield from _tenfold(small, few, f"{10 * count} bots, {alike}", many)


def stored(bench):
    """Server CPU per decision with ten times the games stored"""
    games = bench.size(10_000, quick=2000, large=100_000)
    few, many = (_costs(bench, 2, 256, bench.histories.copy(n)) for n in (games, 10 * games))
    yield from _tenfold(f"{games:,} games stored", few, f"{10 * games:,} games stored", many)


def memory(bench):
    """Server memory as games are played"""
    games = bench.size(3000, quick=300, large=20_000)
    with single_server(bench.folder()) as arena, bench.profiling(arena.pid):
        bots = arena.play(4, 128)

        def memory_after(played):
            def reached():
                time.sleep(0.1)
                return bots.call("tally").games >= played

            wait_for(reached, seconds=900)
            return resident_bytes(arena.pid)

        early, halfway, late = (memory_after(times * games) for times in (1, 5, 10))
    yield Figure(f"after {games:,} games", megabytes(early))
    yield compared(f"after {5 * games:,} games", halfway, early, megabytes)
    yield compared(f"after {10 * games:,} games", late, early, megabytes, CONSTANT_MEMORY)


def _costs(bench, count, games_each, folder=None, **settings):
    with single_server(folder or bench.folder()) as arena:
        bots = arena.play(count, games_each, **settings)
        return per_decision(bench, arena, bots, lambda: {"server": cpu_seconds(arena.pid)})


def _beside(baseline, costs, load, at_most):
    yield compared(load, costs["server"], baseline, us, at_most)
    cores = (f"{who} {costs[who] / costs['seconds']:.0%}" for who in ("server", "bots"))
    yield Figure(f"  share of a core: {', '.join(cores)}", f"{1 / costs['seconds']:,.0f} a second")


def _tenfold(small, few, large, many):
    yield Figure(small, us(few["server"]))
    yield compared(large, many["server"], few["server"], us, WITHIN_AT_TEN_TIMES)
