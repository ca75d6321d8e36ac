"""Release 1.0 and today's code play together, as client and server, and across an upgrade."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from hanamikoji.v1 import game_pb2
from hanamikoji_cli.remote.tokens import token_for
from tests.cli.organiser import PATIENT_CLOCK, Organiser, refusal
from tests.cluster.services import ADMIN_TOKEN, Nats
from tests.peers import Client, check_records
from tests.processes import HANAMIKOJI, ServerProcess, wait_for
from tests.release.installation import NO_HISTORY, has_history, install_release

KEYS_ADDED_SINCE = ("disqualified", "redone")
BOTH_WAYS = [("released", "today"), ("today", "released")]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    if not has_history():
        pytest.skip(NO_HISTORY)
    return install_release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def commands(release):
    return {"released": release.command, "today": HANAMIKOJI}


def test_the_releases_installed_script_starts_todays_command_line(release):
    """That script imports `main` from where the release had it, as other programs may."""
    said = subprocess.check_output([sys.executable, *release.command, "--help"], text=True)
    assert said == subprocess.check_output([*HANAMIKOJI, "--help"], text=True)


def test_the_release_runs_none_of_todays_code(release):
    script = "import hanamikoji, hanamikoji_client as c; print(hanamikoji.__file__, c.__file__)"
    files = subprocess.check_output([release.python, "-c", script], text=True)
    assert files.count(str(release.python.parents[1])) == 2


def test_a_match_gives_the_records_that_the_release_gave_for_that_seed(commands, tmp_path):
    (tmp_path / "bot.py").write_text("def choose(decision): return decision.legal_actions[-1]")

    def untimed_records(release):
        flags = ["--games", "5", "--seed", "花見", "--save", "games.jsonl"]
        subprocess.run(
            [*commands[release], "match", "bot.py", "greedy", *flags], cwd=tmp_path, check=True
        )
        games = [json.loads(line) for line in (tmp_path / "games.jsonl").read_text().splitlines()]
        for game in games:
            for key in ("end_time", *KEYS_ADDED_SINCE):
                game.pop(key, None)
            for played in game["rounds"]:
                del played["time_used_ms"]
        return games

    assert untimed_records("today") == untimed_records("released")


@pytest.mark.parametrize(("client", "server"), BOTH_WAYS)
def test_a_client_holds_a_tournament_on_the_other_releases_server(
    commands, tmp_path, client, server
):
    def run(arguments, **options):
        environment = os.environ | {"HANAMIKOJI_SERVER": arena.address}
        environment["HANAMIKOJI_HOME"] = str(tmp_path / "home")  # Where the server saves its token.
        command = [*commands[client], *arguments.split()]
        ran = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    with ServerProcess(tmp_path, command=commands[server]) as arena, ThreadPoolExecutor() as pool:
        arena.start()
        run("tournament create cup --format swiss --players 2 --games 6 --move-time 1m")
        plays = [f"play {bot} --tournament CUP --concurrency 2" for bot in ("random", "greedy")]
        assert [said[:14] for said in pool.map(run, plays)] == ["Played 6 games"] * 2

        shown = json.loads(run("tournament show cup --json"))
        assert (shown["state"], shown["games_played"]) == ("finished", 6)
        assert sum(row["points"] for row in shown["standings"]) == 6
        assert [row["games"] for row in json.loads(run("ladder --json"))["ladder"]] == [6, 6]
        assert run("verify -", input=run("game export")).startswith("6 games verified")
        if client == "today":
            assert run("report site", cwd=tmp_path).startswith("Wrote 18 pages")
        assert run("admin void --bot random") == "Made 6 games void.\n"


@pytest.mark.parametrize(("first", "second"), BOTH_WAYS)
def test_a_bot_keeps_its_saved_token_when_its_author_changes_release(
    commands, server, first, second
):
    def register(release):
        command = [*commands[release], "register", "\uff3aoë Straße", "--server", server.address]
        return subprocess.run(command, capture_output=True, text=True)

    assert register(first).returncode == 0
    assert "whose token is saved here" in register(second).stderr


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_tournament_that_the_release_was_killed_in_goes_on(request, commands, tmp_path, database):
    flags = []
    if database == "postgres":
        flags = ["--database", request.getfixturevalue("postgres").new_database()]
    with ServerProcess(tmp_path, *flags, command=commands["released"]) as server:
        server.start('cluster = { lease = "2s" }')
        with Client(server.address, server.admin_token) as admin:
            admin.create(
                format="TOURNAMENT_FORMAT_SWISS", swiss_rounds=3, games_per_pairing=20, players=4
            )
            bots = admin.entrants("ada", "bo", "cy", "花見", max_concurrent_games=3)
            play_slowly_until(bots, 25)
            server.kill()
            assert sum(len(bot.told) for bot in bots) < 2 * 120
            server._command = commands["today"]
            server.start()
            check_is_played_out(admin, bots, 120)
            assert server.logged("upgrading the database")
        assert server.stop() == 0
        server._command = commands["released"]
        server.launch()
        server.process.communicate()
        assert "upgrade hanamikoji" in server.log_text


def test_a_cluster_of_the_release_is_upgraded_once_its_last_node_has_stopped(
    commands, postgres, tmp_path
):
    def node(name, release):
        made = ServerProcess(
            tmp_path / name, *flags, command=commands[release], HANAMIKOJI_ADMIN_TOKEN=ADMIN_TOKEN
        )
        stack.enter_context(made).launch('cluster = { lease = "3s" }\nrecovery_grace = "1m"')
        return made

    with ExitStack() as stack:
        flags = "--database", postgres.new_database(), "--nats", stack.enter_context(Nats()).url
        (directing := node("directing", "released")).wait_until_ready()
        (frozen := node("frozen", "released")).wait_until_ready()
        new = node("new", "today")
        new.process.communicate()
        assert "stop every node" in new.log_text

        old_admin = stack.enter_context(Client(directing.address, ADMIN_TOKEN))
        old_admin.create(games_per_pairing=200, players=2)
        addresses = [directing.address, new.address]
        bots = [
            old_admin.prompt_bot(old_admin.register(name), addresses, tournaments=["cup"])
            for name in ("ada", "bo")
        ]
        play_slowly_until(bots, 4)
        with frozen.frozen():
            assert directing.stop() == 0
            assert len(bots[0].told) < 200
            new.start()
        wait_for(lambda: frozen.logged("cannot use the database"))
        check_is_played_out(stack.enter_context(Client(new.address, ADMIN_TOKEN)), bots, 200)
        assert len(frozen.logged("joined the arena")) == 1


def play_slowly_until(bots, games_each):
    for bot in bots:
        bot.pause_seconds = 0.005
    wait_for(lambda: all(len(bot.told) >= games_each for bot in bots))


def check_is_played_out(admin, bots, total):
    for bot in bots:
        bot.pause_seconds = 0
    assert admin.finished().tournament.games_played == total
    games = admin.export()
    check_records(games)
    assert [game.termination for game in games] == [game_pb2.TERMINATION_NORMAL] * total
    assert {id for bot in bots for id in list(bot.told)} <= {game.id for game in games}
    assert sum(row.rating.wins for row in admin.ladder_rows()) == total


def test_what_the_released_server_would_pass_over_is_refused(commands, tmp_path):
    with ServerProcess(tmp_path, command=commands["released"]) as server:
        organiser = Organiser(server.start())
        for command in (
            "admin void --bot ada --award",
            "game export --bot ada --result win",
            "ladder --season first",
            "tournament create cup --freeze-versions",
        ):
            assert "too old" in refusal(organiser.attempt(*command.split()), 1)


def test_the_released_client_shows_what_new_commands_have_made(commands, server):
    def released(*arguments):
        command = [*commands["released"], *arguments, "--server", server.address]
        return subprocess.check_output(command, text=True)

    organiser = Organiser(server)
    organiser.hold("league", ["ada", "bo", "cy"], "--games", 2, "--freeze-versions")
    organiser.do("season", "start", "second")
    organiser.do("admin", "void", "--bot", "cy", "--award")
    organiser.do("admin", "erase", "cy", "--yes")
    organiser.do(
        "tournament",
        "create",
        "final",
        "--from",
        "league",
        "--top",
        2,
        "--players",
        2,
        *PATIENT_CLOCK,
    )
    with Client(server.address) as client:
        client.prompt_bot(token_for(server.address, "bo"))
        played = released("play", "greedy", "--name", "ada", "--tournament", "final")
    assert played.startswith("Played 10 games")
    organiser.await_ladder(10)
    assert [row["games"] for row in json.loads(released("ladder", "--json"))["ladder"]] == [10, 10]
    assert re.search(r"erased-\d +0 +0-4-0", released("tournament", "show", "league"))
