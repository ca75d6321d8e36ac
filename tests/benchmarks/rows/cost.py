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
    """CPU per decision with 256 games in flight, among 2, 16 and 512 bots.

    Decisions on one connection share frames, so the cost rises as the games spread over more bots.
    Check the shares of a core that it prints. If the bots are near 100%, or the bots and the server
    fill the machine, then the rates show the limit of the machine and not of the server.
    """
    baseline = round_trip_cpu(bench)
    yield Figure("baseline: a bare round trip", us(baseline))
    yield from _beside(baseline, _costs(bench, 2, 256), "2 bots, 256 games each", at_most=1)
    yield from _beside(baseline, _costs(bench, 16, 32), "16 bots, 32 games each", at_most=1)
    alone = _costs(bench, 512, 1, format=SWISS)  # Too many for a round robin.
    yield from _beside(baseline, alone, "512 bots, 1 game each", at_most=1)


def connections(bench):
    """CPU per decision among 512 bots with one game each, against release 1.1.

    Both servers are started, each with its own load bots. They play alternately, forty times for
    0.6 s each, because the machine's speed drifts by more than the difference between them.
    """
    commands = {"today": HANAMIKOJI} | ({"release": bench.release.command} if bench.release else {})
    playing, seconds = {}, Counter()
    with ExitStack() as stack:
        for name, command in commands.items():
            arena = stack.enter_context(single_server(bench.folder(), command))
            bots = arena.play(512, format=SWISS, move_time_ms=600_000)
            wait_for(lambda bots=bots: bots.call("tally").games >= 256)
            bots.call("hold_replies")
            playing[name] = arena, bots, bots.call("tally").decisions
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
    """CPU per decision with one game in flight."""
    baseline = round_trip_cpu(bench)
    yield Figure("baseline: a bare round trip", us(baseline))
    yield from _beside(baseline, _costs(bench, 2, 1), "2 bots, 1 game", at_most=2.5)


def flight(bench):
    """CPU per decision with 2,560 games in flight against 256, among 8 bots."""
    few, many = _costs(bench, 8, 64), _costs(bench, 8, 640)
    yield from _tenfold("256 games among 8 bots", few, "2,560 games among 8 bots", many)


def entrants(bench):
    """CPU per decision in a round robin of 500 bots against one of 50.

    There are two comparisons, since neither is fair alone. With as many games for each bot, the
    large field has more games in flight, which lowers its cost. With as many games in flight, it
    has fewer on each connection, which raises its cost.
    """
    count = bench.size(50, quick=10)
    many = _costs(bench, 10 * count, 4)
    for games_each, alike in [(4, "as many games each"), (40, "as many games in flight")]:
        few = _costs(bench, count, games_each)
        small = f"{count} bots, {games_each} games each"
        yield from _tenfold(small, few, f"{10 * count} bots, {alike}", many)


def stored(bench):
    """CPU per decision with 100,000 stored games against 10,000.

    With --large, it compares 1,000,000 with 100,000.
    """
    games = bench.size(10_000, quick=2000, large=100_000)
    few, many = (_costs(bench, 2, 256, bench.histories.copy(n)) for n in (games, 10 * games))
    yield from _tenfold(f"{games:,} games stored", few, f"{10 * games:,} games stored", many)


def memory(bench):
    """The server's memory after 30,000 games have been played, against 3,000.

    With --large, it compares 200,000 with 20,000. The server loads SciPy, about 40 MB, ten seconds
    after its first result. A fast machine plays 3,000 games sooner, and then misses the target.
    """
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
