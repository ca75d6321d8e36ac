"""Rare turns of events, scripted so that they happen every time."""

import asyncio

from tests.simulation.scenes import (
    LONGER_THAN_A_CLOCK,
    start_a_game,
    tell,
)


def test_scenario_01_nobody_forfeits_while_the_server_is_frozen():
    async def story(world):
        await start_a_game(world)
        process = world.machines[0].process
        process.frozen = True
        await asyncio.sleep(3 * LONGER_THAN_A_CLOCK)
        process.thaw(timers_first=True)

    tell(story)
