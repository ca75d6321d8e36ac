"""What depends on the date: timed starts, series, the rating history and idle bots."""

import asyncio

import pytest

from hanamikoji.v1 import bots_pb2, ladder_pb2, tournaments_pb2
from tests.server.simulation.steps import (
    connected_bots,
    restart,
    terminations,
)
from tests.server.simulation.world import World

pytestmark = pytest.mark.quick

FRIDAYS = {"weekdays": [5], "hour": 18, "time_zone": "Europe/Berlin"}


async def start_time_of(world, name):
    answer = await world.call("GetTournament", tournament=name)
    settings = tournaments_pb2.GetTournamentResponse.FromString(answer).tournament.settings
    return settings.start_time.ToJsonString()


async def go_to(world, date):
    """A write wakes the director, which would otherwise sleep for up to a minute."""
    world.set_date(date)
    await world.call("GrantAdmin", name="nobody")
    await asyncio.sleep(1)


async def play(world, name, bots, games=2):
    await world.add_tournament(name, bots, games_per_pairing=games, players=len(bots))
    await world.until(lambda: world.state_of(name) == "finished", "the end")


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_weekly_cup_keeps_its_local_time_when_the_clocks_change(nodes):
    async def scenario(world):
        world.set_date("2030-03-27T12:00Z")
        bots = await connected_bots(world, 2)
        await world.add_tournament("cup", bots, games_per_pairing=2, repeat=FRIDAYS)
        await go_to(world, "2030-03-29T16:59Z")
        assert world.state_of("cup") == "open"
        await go_to(world, "2030-03-29T17:00Z")
        await world.until(lambda: world.state_of("cup") == "finished", "the first cup")
        assert await start_time_of(world, "cup-2") == "2030-04-05T16:00:00Z"

        await world.call("WithdrawFromTournament", tournament="cup", bot=bots[0].name)
        await go_to(world, "2030-04-20T00:00Z")  # One bot is left, and three Fridays have gone.
        assert world.state_of("cup-2") == "cancelled"
        assert await start_time_of(world, "cup-3") == "2030-04-26T16:00:00Z"
        await world.call("DeleteTournament", tournament="cup-3")

    World(seed=0, nodes=nodes).run(scenario)


def test_ratings_are_kept_for_each_day_and_an_idle_bot_is_hidden_until_it_plays():
    async def listed(world, **fields):
        answer = ladder_pb2.GetLadderResponse.FromString(await world.call("GetLadder", **fields))
        return sorted(entry.name for entry in answer.entries)

    async def scenario(world):
        first, second, third = await connected_bots(world, 3)
        for name in ("morning", "evening"):
            await play(world, name, [first, second])
            await asyncio.sleep(11)
        await go_to(world, "2030-02-15T00:00Z")
        await play(world, "later", [first, third])
        await asyncio.sleep(11)
        assert await listed(world) == ["bot1", "bot3"]
        assert await listed(world, all_bots=True) == ["bot1", "bot2", "bot3"]
        profile = bots_pb2.GetBotResponse.FromString(await world.call("GetBot", name="bot1"))
        assert [
            (
                past.time.ToJsonString()[:10],
                past.rating.wins + past.rating.losses + past.rating.draws,
            )
            for past in profile.history
        ] == [("2030-01-01", 4), ("2030-02-15", 6)]
        assert profile.history[-1].rating == profile.versions[0].rating
        await play(world, "comeback", [second, third])
        assert await listed(world) == ["bot1", "bot2", "bot3"]

    World(seed=0, ladder={"hide_after": "30d"}).run(scenario)


def test_a_restart_adds_to_the_history_only_the_ratings_that_were_not_saved():
    async def scenario(world):
        first, second, third = await connected_bots(world, 3)
        await play(world, "saved", [first, second])
        await asyncio.sleep(11)
        await go_to(world, "2030-01-02T00:00Z")
        await play(world, "unsaved", [first, third])
        await restart(world)
        await asyncio.sleep(11)
        query = "SELECT bot_id, wins + losses + draws FROM past_ratings JOIN versions v"
        history = world.storage.rows(f"{query} ON v.id = version_id ORDER BY bot_id, day")
        assert list(map(tuple, history)) == [(1, 2), (1, 4), (2, 2), (3, 2)]

    World(seed=0).run(scenario)


def test_a_timed_start_and_a_ladders_pace_need_no_other_event():
    async def scenario(world):
        bots = [await world.add_bot() for _ in range(2)]
        start = {"seconds": world.machines[0].node.resources.clock.wall() // 1000 + 20}
        await world.add_tournament("cup", bots, start_time=start, games_per_pairing=1)
        for bot in bots:
            bot.ladder = True
            bot.connect()
        await asyncio.sleep(18.5)
        assert world.state_of("cup") == "open"
        # Each bot has one ladder game at once, and then one every 10 s.
        assert len(terminations(world)) == 4
        await asyncio.sleep(2)
        assert world.state_of("cup") != "open"

    World(seed=0, ladder={"games_per_minute": 6, "burst": 1}).run(scenario)
