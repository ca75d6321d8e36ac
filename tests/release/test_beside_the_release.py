"""Release 1.0 and today's code play together, as client and server and as nodes of one cluster."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from hanamikoji.store.migrations import CURRENT_FORMAT
from hanamikoji.v1 import admin_pb2, game_pb2
from tests.cluster.services import ADMIN_TOKEN, Nats
from tests.peers import Client, check_records, refused
from tests.processes import HANAMIKOJI, ServerProcess, wait_for
from tests.release.installation import NO_HISTORY, has_history, install_release

RELEASED_FORMAT = "0001"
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
            del game["end_time"]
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


@pytest.mark.skipif(CURRENT_FORMAT != RELEASED_FORMAT, reason="the release refuses newer data")
@pytest.mark.parametrize(("directing", "joining"), BOTH_WAYS)
def test_a_node_of_each_release_shares_a_cluster(commands, postgres, tmp_path, directing, joining):
    with ExitStack() as stack:
        flags = "--database", postgres.new_database(), "--nats", stack.enter_context(Nats()).url
        nodes = [
            stack.enter_context(
                ServerProcess(
                    tmp_path / release,
                    *flags,
                    command=commands[release],
                    HANAMIKOJI_ADMIN_TOKEN=ADMIN_TOKEN,
                )
            ).start()
            for release in (directing, joining)
        ]
        # Through the node that does not direct, so that calls and refusals cross between the two.
        admin = stack.enter_context(Client(nodes[1].address, ADMIN_TOKEN))
        admin.create("花見", games_per_pairing=200, players=2)
        with refused("NOT_FOUND", "Émilie"):
            admin.admin.BanBot(admin_pb2.BanBotRequest(bot="Émilie"))
        addresses = [node.address for node in nodes]
        bots = [
            admin.prompt_bot(admin.register(name), tried, tournaments=["花見"])
            for name, tried in [("ada", addresses), ("bob", addresses[::-1])]
        ]
        for bot in bots:
            bot.pause_seconds = 0.005  # So that the tournament outlasts the first director.

        # Seats alternate, so each node has refereed games with the other's bot in them.
        wait_for(lambda: all(len(bot.told) >= 4 for bot in bots))
        assert nodes[0].stop(signal.SIGTERM) == 0
        assert len(bots[0].told) < 200
        for bot in bots:
            bot.pause_seconds = 0
        assert admin.finished("花見").tournament.games_played == 200

        games = admin.export()
        check_records(games)
        assert {game.termination for game in games} == {game_pb2.TERMINATION_NORMAL}
        assert len({game.id.partition("-")[0] for game in games}) == 2, "each node has directed"
        assert [bot.aborted for bot in bots] == [[], []]
        assert not any("Traceback" in node.log_text for node in nodes)
