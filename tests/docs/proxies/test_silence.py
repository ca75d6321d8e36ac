"""A proxy answers pings by itself. A bot or a server that has died behind it is noticed anyway."""

import signal
from contextlib import ExitStack

import pytest

from hanamikoji.v1 import bots_pb2, game_pb2
from tests.docs.proxies.proxies import CADDY_IS_LONG
from tests.processes import read_until, started, wait_for

pytestmark = CADDY_IS_LONG
ON_TIME = (game_pb2.TERMINATION_TIMEOUT, game_pb2.TERMINATION_ABANDONED)


def test_a_frozen_bot_loses_at_most_two_rated_games(start):
    # Heartbeats take longer than many games here, as they do by default.
    admin = start('ladder = { move_time = "500ms", bank = "0s", burst = 1000000 }')

    def is_paused():
        return admin.bots.GetBot(bots_pb2.GetBotRequest(name="ada")).ladder_paused

    with started("play", "random", "--name", "ada") as bot:
        read_until(bot.stderr, "Connected")
        bot.send_signal(signal.SIGSTOP)
        for name in ("bob", "cy"):
            admin.prompt_bot(admin.register(name), ladder=True, max_concurrent_games=4)
        wait_for(is_paused)
        played = len(admin.export())
        wait_for(lambda: len(admin.export()) > played + 20)
        lost = admin.export(bot="ada")
        assert [(game.rated, game.termination in ON_TIME) for game in lost] == [(True, True)] * 2

        bot.send_signal(signal.SIGCONT)
        wait_for(lambda: len(admin.export(bot="ada")) > 2)


@pytest.mark.parametrize("failure", ["killed", "frozen"])
def test_play_and_watch_say_that_the_server_is_lost_and_go_on(start, server_process, failure):
    admin = start('keepalive = "1s"')
    admin.create(players=2, games_per_pairing=2)
    with (
        started("play", "random", "--name", "ada", "--tournament", "cup") as bot,
        started("tournament", "watch", "cup") as watch,
        started("ladder", "--watch") as ladder,
    ):
        read_until(bot.stderr, "Connected")
        read_until(watch.stdout, "open")
        read_until(ladder.stdout, "No rated games")
        with ExitStack() as outage:
            if failure == "killed":
                server_process.kill()
                outage.callback(server_process.start)
            else:
                outage.enter_context(server_process.frozen())
            read_until(bot.stderr, "Lost the connection")
            read_until(watch.stderr, "Lost the server")
            read_until(ladder.stderr, "Lost the server")
        admin.entrants("bob")
        read_until(bot.stdout, "Played 2 games")
        read_until(watch.stdout, "finished")
        read_until(ladder.stdout, "bob")
        assert (bot.wait(), watch.wait()) == (0, 0)


def test_a_command_says_that_the_arena_behind_the_proxy_is_down(proxy):
    for command in ["ladder"], ["play", "random"]:
        with started(*command) as process:
            assert "its proxy answers, but the arena" in process.communicate()[1]
