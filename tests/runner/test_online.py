"""`play` with nobody watching: its bot's faults, new versions, and what it missed."""

import re
import signal
import subprocess
import sys

import pytest

from hanamikoji.embedded import ThrowawayServer
from hanamikoji.v1.play_pb2 import Welcome
from hanamikoji_cli import main
from hanamikoji_cli.commands.tally import Tally
from hanamikoji_client.assignment import Assignment
from hanamikoji_runner.house_online import house_bots
from tests.cli.organiser import Organiser
from tests.processes import kill_tree, read_until, started, wait_for
from tests.runner.cups import cup, endings
from tests.runner.programs import WAITING, as_program, invoke, written

FAILING = """
    import os, pathlib, sys, time

    def trouble(moves):
        if moves > 4 and not pathlib.Path("failed").exists():
            pathlib.Path("failed").touch()
            {fault}
"""
AS_KIND = {
    "python": """
    from hanamikoji_client import play

    def choose(decision):
        trouble(len(decision.view.moves))
        return decision.legal_actions[0]

    play(choose)
""",
    "exec": """
    import json
    for line in sys.stdin:
        trouble(len(json.loads(line)["view"]["moves"]))
        print(0, flush=True)
""",
}


@pytest.fixture
def server():
    """Its lag allowance leaves a slow machine time to deliver a Leave before a clock runs out."""
    with ThrowawayServer(lag_allowance="800ms") as running:
        yield running


def failing_once(folder, kind, fault, prelude=""):
    source = FAILING.format(fault=fault) + prelude + AS_KIND.get(kind, AS_KIND["python"])
    path = written(folder, source)
    return f"bot={path if kind == 'python' else as_program(kind, path)}"


def servers_tally(organiser, name="bot"):
    versions = organiser.json("bot", "show", name)["versions"]
    won, lost, drawn = (sum(v[key] for v in versions) for key in ("wins", "losses", "draws"))
    return f"{won + lost + drawn} games: won {won}, lost {lost}, drew {drawn}."


@pytest.mark.parametrize(
    ("kind", "fault", "ending"),
    [
        *((kind, "1 / 0", "resigned") for kind in ("python", "exec", "grpc")),
        ("python", "time.sleep(600)", "timeout"),
        pytest.param("exec", "time.sleep(600)", "timeout", marks=pytest.mark.long),
        pytest.param("grpc", "time.sleep(600)", "timeout", marks=pytest.mark.long),
    ],
)
def test_a_fault_loses_one_game_and_is_shown(organiser, tmp_path, kind, fault, ending):
    with cup(organiser, "--games 3 --move-time 2s --bank 0s --no-show 0s"):
        done = invoke("play", failing_once(tmp_path, kind, fault), "--tournament", "cup")
    assert done.returncode == 0, done.stderr
    assert sorted(endings(organiser)) == ["normal", "normal", ending]
    assert re.search(r"^Fault at \d{4}-\d\d-\d\d \d\d:\d\d:\d\d: the ", done.stderr, re.M)
    assert "The position (game 1-1, round 1)" in done.stderr
    assert done.stdout == f"Played {servers_tally(organiser)}\n"
    if (kind, ending) == ("python", "timeout"):
        assert re.search(r'stuck here(.|\n)*bot.py", line 7, in trouble', done.stderr)


def test_a_start_that_is_longer_than_the_clock_costs_no_game(organiser, tmp_path):
    # Both its first start and its restart take longer than the clock with the lag allowance.
    bot = failing_once(tmp_path, "exec", "sys.exit(3)", prelude="\n    time.sleep(1.5)\n")
    with cup(organiser, "--games 2 --move-time 500ms --bank 0s --no-show 0s"):
        done = invoke("play", bot, "--tournament", "cup")
    assert (done.returncode, endings(organiser)) == (0, ["resigned", "normal"])


def test_a_hang_on_a_notice_loses_one_game(organiser, tmp_path):
    source = """
        import time
        from hanamikoji_client import Bot

        class Stuck(Bot):
            def on_game_started(self, notice):
                time.sleep(600 * (notice.game_id == "1-1"))

            def choose(self, decision):
                return decision.legal_actions[0]
    """
    with cup(organiser, "--games 3 --move-time 1s --bank 0s"):
        invoke("play", written(tmp_path, source), "--tournament", "cup", "--load-time", "3s")
    assert endings(organiser) == ["timeout", "normal", "normal"]


def test_a_bot_that_is_gone_at_its_restart_has_more_faults(
    organiser, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("hanamikoji_cli.commands.play.sleep", lambda _: None)
    bot = failing_once(tmp_path, "python", "os.remove(__file__); 1 / 0")
    with cup(organiser, "--games 2"):
        assert main(["play", bot, "--tournament", "cup"]) == 1
    assert "3 faults in a row" in capsys.readouterr().err


@pytest.mark.parametrize(("failing_games", "code", "games"), [("123", 1, 3), ("1245", 0, 6)])
def test_only_three_faults_in_a_row_end_play(organiser, tmp_path, failing_games, code, games):
    source = f"""
        def choose(decision):
            assert decision.game_id[-1] not in "{failing_games}"
            return decision.legal_actions[0]
    """
    with cup(organiser, "--games 6"):
        done = invoke("play", written(tmp_path, source), "--tournament", "cup")
    assert (done.returncode, len(endings(organiser))) == (code, games)
    assert ("3 faults in a row" in done.stderr.splitlines()[-1]) == bool(code)
    assert servers_tally(organiser) in done.stdout + done.stderr


def test_a_bot_that_was_edited_meanwhile_comes_back_as_a_new_version(organiser, tmp_path):
    edit = "open(__file__, 'a').write('# Fixed.'); 1 / 0"
    with cup(organiser, "--games 3"):
        done = invoke("play", failing_once(tmp_path, "python", edit), "--tournament", "cup")
    versions = organiser.json("bot", "show", "bot")["versions"]
    assert [v["wins"] + v["losses"] + v["draws"] for v in versions] == [2, 1]
    assert done.stdout == f"Played {servers_tally(organiser)}\n"


def versions_played(organiser):
    games = reversed(organiser.json("game", "list")["games"])
    return [game["versions"][game["players"].index("ada")] for game in games]


@pytest.mark.parametrize("way", ["play", "script"])
def test_the_old_version_finishes_its_game_and_exits_with_0(organiser, tmp_path, monkeypatch, way):
    bot = written(tmp_path, WAITING)
    command = [sys.executable, *(["-m", "hanamikoji_cli", "play"] if way == "play" else []), bot]
    with cup(organiser, "--games 3 --bank 5m"):
        monkeypatch.setenv("HANAMIKOJI_TOKEN", organiser.token("ada"))
        monkeypatch.setenv("HANAMIKOJI_TOURNAMENT", "cup")
        monkeypatch.setenv("HANAMIKOJI_BOT_VERSION", "v1")
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as old:
            try:
                wait_for((tmp_path / "thinking").exists)
                with started("play", "greedy", "--bot-version", "v2") as new:
                    read_until(new.stderr, "Connected")
                    assert endings(organiser) == []
                    (tmp_path / "go on").touch()
                    assert (old.wait(60), new.wait(60)) == (0, 0)
                    assert new.stdout.read().startswith("Played 2 games")
                assert "version 'v2' of 'ada' has taken over" in old.stderr.read()
            finally:
                kill_tree(old)
    assert versions_played(organiser) == ["v1", "v2", "v2"]


def test_the_game_of_a_version_that_has_gone_is_finished_for_it(organiser, tmp_path):
    flags = "--name", "ada", "--tournament", "cup", "--bot-version"
    with (
        cup(organiser, "--games 3 --bank 5m"),
        started("play", written(tmp_path, WAITING), *flags, "v1") as old,
    ):
        wait_for((tmp_path / "thinking").exists)
        with started("play", "greedy", *flags, "v2") as new:
            read_until(new.stderr, "Connected")
            old.kill()  # Not its bot first, or it would resign the game.
            assert new.communicate(timeout=60)[0].startswith("Played 2 games")
    assert (versions_played(organiser), endings(organiser)) == (["v1", "v2", "v2"], ["normal"] * 3)


def test_a_bot_that_slept_wakes_and_counts_what_it_missed(monkeypatch):
    ladder = {"move_time": "1s", "bank": "0s", "games_per_minute": 6000}
    with ThrowawayServer(ladder=ladder, keepalive="1500ms") as server:
        organiser = Organiser.as_default(server, monkeypatch)
        tokens = {"random": organiser.token("random")}
        with house_bots(server.address, tokens), started("play", "bot=greedy") as process:
            read_until(process.stderr, "So far")
            process.send_signal(signal.SIGSTOP)
            wait_for(lambda: not organiser.json("bot", "show", "bot")["online"])
            wait_for(lambda: organiser.forfeits("bot"))
            before = servers_tally(organiser)
            process.send_signal(signal.SIGCONT)
            wait_for(
                lambda: (
                    organiser.json("bot", "show", "bot")["online"]
                    and servers_tally(organiser) != before
                )
            )
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=60)[1]
        assert organiser.forfeits("bot") in (1, 2)
        assert said.splitlines()[-1] == f"Stopped after {servers_tally(organiser)}"


def test_the_tally_includes_games_that_it_never_heard_of(organiser, admin):
    token, tally = organiser.token("ada"), Tally()
    admin.prompt_bot(organiser.token("bob"))
    admin.prompt_bot(token, version="v1")

    def play_a_cup(name, games):
        admin.create(name, players=2, games_per_pairing=games)
        for bot in ("ada", "bob"):
            admin.tournament("Enter", name, bot=bot)
        admin.finished(name)

    play_a_cup("earlier", 2)
    tally.begin(Assignment(organiser.address, token, version="v1"))
    tally.on_welcome(Welcome())
    play_a_cup("missed", 3)
    tally.on_welcome(Welcome())
    assert wait_for(lambda: tally.games) == 3
