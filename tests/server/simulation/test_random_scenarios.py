"""Each seed gives another scenario. SOAK=1 runs thousands, and SEED=N runs only that one."""

import os

import pytest

from tests.server.simulation.random_scenarios import simulate
from tests.soak import IS_SOAK

_IN_MAKE_TEST = 50
_IN_ALL = 6000 if IS_SOAK else 200
_MORE = [pytest.param(seed, marks=pytest.mark.long) for seed in range(_IN_MAKE_TEST, _IN_ALL)]
SEEDS = [int(os.environ["SEED"])] if os.environ.get("SEED") else [*range(_IN_MAKE_TEST), *_MORE]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_invariant_holds(seed):
    simulate(seed)


@pytest.mark.parametrize("seed", range(3))
def test_a_seed_gives_the_same_run_every_time(seed):
    def run():
        world = simulate(seed)
        records = [row[0] for row in world.storage.rows("SELECT record FROM games")]
        return world.witness.history, records

    assert run() == run()
