"""What a bot's author waits for: a match, the command line, and the rules."""

import json
import os
import statistics
import sys
import time

from tests.benchmarks import rules_speed
from tests.benchmarks.arena import single_server
from tests.benchmarks.commands import HANAMIKOJI, run, running
from tests.benchmarks.figures import Figure, compared, ms, us
from tests.benchmarks.history import BOTS
from tests.benchmarks.meters import Watch, seconds_for


def match(bench):
    """`match random random`, from the command's start to its exit"""
    games, folder = bench.size(10_000, quick=500, large=50_000), bench.folder()
    command = [HANAMIKOJI, "match", "random", "random", "--json", "--games"]
    fixed = statistics.median(
        seconds_for(run, folder, *command, "1") for _ in range(bench.size(3, quick=1))
    )
    began = time.perf_counter()
    with (
        running(folder, *command, str(games)) as process,
        bench.profiling(process.pid),
        Watch(process.pid) as watch,
    ):
        score = json.loads(process.stdout.read())
        seconds = time.perf_counter() - began
    assert score["games"] == games and not any(score["forfeits"]), score
    own = watch.cpu_by_pid.pop(process.pid)
    bots = sum(watch.cpu_by_pid.values())
    yield Figure(f"{games:,} games, start-up included", f"{games / seconds:,.0f} a second")
    yield Figure("start-up and exit: a match of one game", ms(fixed))
    yield Figure("CPU per game: the server and the scoring", us(own / games))
    yield Figure("CPU per game: both bots, with the SDK", us(bots / games))
    yield Figure("cores kept busy", f"{(own + bots) / seconds:.2f}")


def startup(bench):
    """The time that a command takes, from its start to its exit"""
    folder = bench.histories.copy(bench.size(10_000, quick=2000))
    with single_server(folder) as arena:
        commands = [
            [sys.executable, "-c", "import grpc, rich.table"],
            [HANAMIKOJI, "--help"],
            [HANAMIKOJI, "ladder", "--server", arena.servers[0].address],
        ]
        # By turns, so that a slow spell falls on all three. The first turn warms the caches.
        _, *turns = (
            [seconds_for(run, folder, *command) for command in commands]
            for _ in range(1 + bench.size(11, quick=2))
        )
    imports, usage, ladder = map(statistics.median, zip(*turns, strict=True))
    yield Figure('`python -c "import grpc, rich.table"`', ms(imports))
    yield compared("`hanamikoji --help`", usage, imports, ms, at_most=1)
    yield compared(f"`hanamikoji ladder`, of {BOTS} bots", ladder, imports, ms, at_most=2.5)


def rules(bench):
    """The rules alone, on one core"""
    for measure, rate in [
        ("random games", rules_speed.random_games_per_second),
        ("rollouts of `search`", rules_speed.rollouts_per_second),
    ]:
        with bench.profiling(os.getpid()):
            rates = [rate(bench.size(1, quick=0.2)) for _ in range(3)]
        yield Figure(measure, f"{statistics.median(rates):,.0f} a second")
