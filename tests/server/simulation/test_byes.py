"""A bye scores nothing for a bot that never turns up."""

import pytest

from hanamikoji.v1.tournaments_pb2 import GetTournamentResponse
from tests.server.simulation.bots import ABSENT, Habits
from tests.server.simulation.hosted.steps import finish, host, run_hosted, start, submit
from tests.server.simulation.programs import BROKEN, SOUND
from tests.server.simulation.steps import connected_bots, restart
from tests.server.simulation.world import World

pytestmark = pytest.mark.quick

# Among three bots, each has one bye.
SWISS = {"format": "TOURNAMENT_FORMAT_SWISS", "swiss_rounds": 3, "games_per_pairing": 2}


async def points_from_byes(world, bots):
    answer = GetTournamentResponse.FromString(await world.call("GetTournament", tournament="cup"))
    rows = {row.name: row for row in answer.standings}
    assert [row.byes for row in rows.values()] == [1, 1, 1]
    return [row.points - row.wins - row.draws / 2 for row in (rows[bot.name] for bot in bots)]


def test_an_absent_bot_gets_nothing_for_a_bye(seed):
    async def scenario(world):
        bots = [*await connected_bots(world, 2), await world.add_bot(ABSENT)]
        await start(world, bots, **SWISS)
        await finish(world)
        await restart(world)
        assert await points_from_byes(world, bots) == [2, 2, 0]

    World(seed).run(scenario)


def test_a_bot_that_turns_up_for_a_redo_gets_its_points_back(seed):
    async def scenario(world):
        bots = [await world.add_bot(Habits(punctual=False)) for _ in range(3)]
        await start(world, bots, **SWISS)
        ((id,),) = world.storage.rows("SELECT first FROM pairings WHERE second IS NULL")
        for bot in bots:
            if bot.id != id:
                bot.connect()
        await finish(world)
        assert (await points_from_byes(world, bots))[id - 1] == 0
        bots[id - 1].connect()
        await world.until(lambda: bots[id - 1].welcomed, "the late bot")
        ((last,),) = world.storage.rows("SELECT id FROM games ORDER BY sequence DESC LIMIT 1")
        await world.call("RedoGames", tournament="cup", game_ids=[last])
        await world.call("ResumeTournament", tournament="cup")
        await finish(world)
        assert await points_from_byes(world, bots) == [2, 2, 2]

    World(seed).run(scenario)


def test_a_bot_that_has_only_met_absent_bots_keeps_its_bye(seed):
    async def scenario(world):
        bots = [*await connected_bots(world, 1), *[await world.add_bot(ABSENT) for _ in "ab"]]
        await start(world, bots, **SWISS)
        await finish(world)
        assert await points_from_byes(world, bots) == [2, 0, 0]

    World(seed).run(scenario)


def test_a_bot_with_no_upload_never_has_points_for_a_bye():
    async def scenario(world):
        await world.add_worker()
        bots = [*await host(world, SOUND, SOUND), await world.add_bot(ABSENT)]
        await start(world, bots[:2], "for a rating")  # An unrated bot gets the first bye.
        await finish(world, "for a rating")
        await start(world, bots, submitted_only=True, **SWISS)
        byes = world.storage.rows("SELECT first, games FROM pairings WHERE second IS NULL")
        assert list(map(tuple, byes)) == [(bots[2].id, 0)]

    run_hosted(scenario)


def test_a_bot_whose_upload_fails_after_the_start_gets_nothing_for_a_bye():
    async def scenario(world):
        worker = await world.add_worker()
        bots = [*await host(world, SOUND, SOUND), await world.add_bot(ABSENT)]
        worker.kill()
        await submit(world, bots[2], BROKEN)
        await start(world, bots, submitted_only=True, **SWISS)
        worker.start()
        await finish(world)
        assert await points_from_byes(world, bots) == [2, 2, 0]

    run_hosted(scenario)
