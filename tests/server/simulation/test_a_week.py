"""A week of daily cups, with bots that nobody watches. The hours between cups are skipped."""

import asyncio
from collections import Counter
from itertools import count

import pytest

from hanamikoji.v1 import bots_pb2
from hanamikoji.wire.tournaments import FORMAT_NAMES
from tests.server.simulation import failures
from tests.server.simulation.unattended import Program
from tests.server.simulation.world import World
from tests.soak import IS_SOAK

_LADDER = {"games_per_minute": 30, "burst": 2, "move_time": "500ms", "bank": "1s"}
_DAILY = {"weekdays": range(1, 8), "hour": 18, "time_zone": "UTC"}
_CUPS = ["cup", *(f"cup-{number}" for number in range(2, 8))]


class Author:
    def __init__(self, world, registered):
        self.programs = []
        self._world, self._registered, self._dealt = world, registered, {}
        self._versions = (f"v{number}" for number in count(1))
        self._start(next(self._versions))

    async def crash(self):
        self.programs[-1].crash()
        await self._a_while()
        self._start(self.programs[-1].version)

    async def hang(self):
        self.programs[-1].hangs = True
        await self._a_while()
        await self.crash()

    async def sleep(self):
        (program := self.programs[-1]).sleep()
        if self._world.rng.random() < 0.3:  # On another machine.
            await self._a_while()
            await self.new_version()
        await self._a_while()
        program.wake()

    async def new_version(self):
        old = self.programs[-1]
        self._start(next(self._versions))
        if self._world.rng.random() < 0.3:
            await asyncio.sleep(0.2)
            old.crash()

    async def live_a_day(self):
        await self._a_while()
        await self._world.rng.choice([self.crash, self.hang, self.sleep, self.new_version])()

    def _start(self, version):
        self.programs.append(Program(self._world, self._registered, version, self._dealt))
        self.programs[-1].connect()

    async def _a_while(self):
        await asyncio.sleep(self._world.rng.uniform(0.1, 8))


def a_week(seed):
    authors = []

    async def scenario(world):
        rng, bots = world.rng, [await world.add_bot() for _ in range(4)]
        settings = {"format": rng.choice(list(FORMAT_NAMES)), "games_per_pairing": 2}
        await world.add_tournament("cup", bots, repeat=_DAILY, **settings)
        authors.extend(Author(world, bot) for bot in bots)
        for day, cup in enumerate(_CUPS, 1):
            world.set_date(f"2030-01-0{day}T17:59:52Z")
            server_trouble = [failures.restart(world)] if rng.random() < 0.15 else []
            await asyncio.gather(*(author.live_a_day() for author in authors), *server_trouble)
            await world.until(
                lambda cup=cup: world.state_of(cup) == "finished", f"the end of {cup}"
            )
        await world.call("DeleteTournament", tournament="cup-8")

        world.bots = [author.programs[-1] for author in authors]
        for program in world.bots:
            assert not program.has_exited, f"the latest version of {program.name} was pushed out"
            answer = await world.call("GetBot", name=program.name)
            placings = bots_pb2.GetBotResponse.FromString(answer).recent_placings
            assert [(p.tournament, p.entrants) for p in placings] == [(c, 4) for c in _CUPS[:1:-1]]
            program.ladder = False
            program.drop()
        earlier = [program for author in authors for program in author.programs[:-1]]
        await world.until(lambda: all(p.has_exited for p in earlier), "the old versions to exit")

    world = World(seed, nodes=1 + seed % 2, ladder=_LADDER, keepalive="2s")
    try:
        world.run(scenario, patience_seconds=1000)
    except Exception as error:
        error.add_note("\n".join(world.witness.history[-80:]))
        raise
    return [program for author in authors for program in author.programs]


_MORE_SEEDS = range(3, 300 if IS_SOAK else 6, 3)


@pytest.mark.parametrize(
    "first_seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in _MORE_SEEDS)]
)
def test_every_cup_ends_and_every_bot_and_version_is_treated_fairly(first_seed):
    seen = Counter()
    for seed in range(first_seed, first_seed + 3):
        for program in a_week(seed):
            seen.update(paused=program.pauses, superseded=program.was_superseded)
            seen.update(taken_over=program.games_taken_over)
    assert seen["paused"] and seen["superseded"] and seen["taken_over"], seen
