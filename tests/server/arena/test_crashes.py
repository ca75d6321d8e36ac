"""Restarts, kills and full disks, with real processes and real signals."""

import random
import resource
import signal
import subprocess
import time

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from hanamikoji.embedded import ThrowawayServer
from hanamikoji.errors import StartupError
from hanamikoji.v1 import admin_pb2, game_pb2
from tests.peers import Client, check_records, refused
from tests.processes import HANAMIKOJI, wait_for
from tests.soak import IS_SOAK

KILLS = 20 if IS_SOAK else 3


def check_every_result_is_stored_once(admin, bots, scheduled):
    assert admin.finished(seconds=300).tournament.games_played == scheduled
    games = {game.id: game for game in admin.export()}
    assert len(games) == scheduled
    assert {game.termination for game in games.values()} == {game_pb2.TERMINATION_NORMAL}
    for bot in bots:
        for game_id, told in bot.told.items():
            game = games[game_id]
            won = game.players[game.winner].name == bot.welcomes[0].name
            assert (told.seed, told.winner == game_pb2.SIDE_ME) == (game.seed, won)
    check_records(games.values())


def test_a_game_that_a_restart_interrupts_is_dealt_again_with_new_cards(server_process):
    server_process.start()
    with Client(server_process.address, server_process.admin_token) as admin:
        admin.create(players=2, games_per_pairing=1)
        token = admin.register("ada")
        ada = admin.stream(token, tournaments=["cup"])
        bots = admin.entrants("bob")
        deals = [ada.next("game_started")]

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            assert server_process.stop(number) == (-number if number == signal.SIGKILL else 0)
            with refused("UNAVAILABLE"):
                ada.next()
            server_process.start()
            ada = admin.stream(token, tournaments=["cup"])
            welcome = ada.next("welcome")
            assert (list(welcome.live_games), welcome.live_tournaments) == ([], ["cup"])
            deals.append(ada.next("game_started"))
        assert len({d.game_id for d in deals}) == len({d.seed_hash for d in deals}) == 4
        ada.play_until("tournament_over")
        check_every_result_is_stored_once(admin, bots, 1)
    assert "Traceback" not in server_process.log_text


@pytest.mark.timeout(900)
def test_kills_at_random_moments_lose_nothing(server_process):
    moments, per_pairing = random.Random(1), 30 * KILLS
    server_process.start()
    with Client(server_process.address, server_process.admin_token) as admin:
        admin.create(players=3, games_per_pairing=per_pairing, no_show_ms=1000)
        bots = admin.entrants("ada", "bob", "cy", max_concurrent_games=8)
        for bot in bots:
            bot.pause_seconds = 0.002  # So that the tournament outlasts the kills.
        for _ in range(KILLS):
            told = len(bots[0].told)
            wait_for(lambda: len(bots[0].told) > told + 8)  # noqa: B023
            time.sleep(moments.uniform(0, 0.15))
            server_process.kill()
            assert sum(len(bot.told) for bot in bots) < 2 * 3 * per_pairing, "killed too late"
            server_process.start()
        for bot in bots:
            bot.pause_seconds = 0
        check_every_result_is_stored_once(admin, bots, 3 * per_pairing)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_holds_results_back_and_tells_the_operator(server_process):
    def allow_files_up_to(size):
        limits = size, resource.RLIM_INFINITY
        resource.prlimit(server_process.process.pid, resource.RLIMIT_FSIZE, limits)

    server_process.start()
    with Client(server_process.address, server_process.admin_token) as admin:
        health = health_pb2_grpc.HealthStub(admin.channel)

        def is_serving():
            status = health.Check(health_pb2.HealthCheckRequest()).status
            return status == health_pb2.HealthCheckResponse.SERVING

        admin.create(players=2, games_per_pairing=4)
        bots, token = admin.entrants("bob"), admin.register("ada")
        # Played by hand, so that the tournament cannot end before the disk is full.
        admin.stream(token, tournaments=["cup"]).play_until("game_over")
        wait_for(lambda: bots[0].told)
        allow_files_up_to(4096)  # Room for the log, and none for the database.
        bots.append(admin.prompt_bot(token))
        wait_for(lambda: server_process.logged("cannot write to the database"))
        wait_for(lambda: not is_serving())
        assert bots[0].told.keys() == {game.id for game in admin.export()}
        with refused("UNAVAILABLE", "database"):
            admin.register("cy")

        allow_files_up_to(resource.RLIM_INFINITY)
        check_every_result_is_stored_once(admin, bots, 4)
        wait_for(is_serving)


def test_a_second_server_is_refused_the_directory_and_the_port(tmp_path):
    with ThrowawayServer(data=tmp_path) as first:
        with pytest.raises(StartupError, match="another server is using"):
            ThrowawayServer(data=tmp_path).__enter__()
        command = [*HANAMIKOJI, "serve", "--listen", first.address, "--data", tmp_path / "other"]
        second = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (second.returncode, second.stdout) == (1, "")
    (line,) = second.stderr.splitlines()
    assert "already in use" in line


def test_a_backup_taken_under_load_opens_and_its_games_verify(admin, tmp_path):
    admin.create(players=2, games_per_pairing=100_000)
    bots = admin.entrants("ada", "bob", max_concurrent_games=32)
    wait_for(lambda: len(bots[0].told) > 60)
    told = set(bots[0].told)
    chunks = [part.chunk for part in admin.admin.Backup(admin_pb2.BackupRequest())]
    admin.tournament("Cancel")

    (tmp_path / "arena.db").write_bytes(b"".join(chunks))
    with ThrowawayServer(data=tmp_path) as copy, Client(copy.address) as reader:
        games = reader.export()
        assert told <= {game.id for game in games}
        assert reader.games_played() == len(games)
        check_records(games)
