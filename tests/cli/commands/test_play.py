"""`hanamikoji play`, which connects through the SDK: its names, its processes, and how it stops."""

import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from hanamikoji.embedded import ThrowawayServer
from hanamikoji_cli.remote.tokens import token_for
from tests.processes import HANAMIKOJI, kill_tree, read_until, started, wait_for
from tests.runner.cups import endings
from tests.runner.programs import FIRST_ACTION, WAITING, hanamikoji, written

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

# No process answers until five of them are thinking.
WAITS_FOR_FIVE = """
    import os, pathlib, time

    def choose(decision):
        pathlib.Path(f"{os.getpid()}.asked").touch()
        while len(list(pathlib.Path().glob("*.asked"))) < 5:
            time.sleep(0.02)
        return decision.legal_actions[0]
"""
QUITS_IN_ITS_THIRD_GAME = """
    import os, signal
    from hanamikoji_client import Bot

    class Quitter(Bot):
        games = 0

        def on_game_started(self, notice):
            self.games += 1

        def choose(self, decision):
            if self.games == 3:
                os.kill(os.getppid(), signal.SIGINT)
                self.games += 1
            return decision.legal_actions[0]
"""


def test_a_file_plays_under_its_own_name_and_hash_with_a_process_for_each_game(
    organiser, cup, tmp_path
):
    cup(games=8)
    command = "play", written(tmp_path, WAITS_FOR_FIVE, "ada.py"), "--tournament", "cup"
    assert organiser.do(*command, "--concurrency", 5).startswith("Played 8 games")
    assert organiser.forfeits("ada") == 0
    assert len(organiser.json("bot", "show", "ada")["version"]) == 12
    assert organiser.attempt(*command).code == 0, "the tournament is over already"


@pytest.mark.parametrize(
    ("way", "presses", "stays_stuck"),
    [
        ("script", 1, False),
        ("script", 2, True),
        ("command", 1, False),
        ("command", 2, False),
        # The command waits 3 s before it ends a process that is stuck.
        pytest.param("command", 2, True, marks=pytest.mark.long),
    ],
)
def test_ctrl_c_finishes_the_games_in_play_and_a_second_resigns_them(
    organiser, cup, tmp_path, monkeypatch, way, presses, stays_stuck
):
    cup(games=50)
    monkeypatch.setenv("HANAMIKOJI_TOKEN", organiser.token("ada"))
    monkeypatch.setenv("HANAMIKOJI_TOURNAMENT", "cup")
    monkeypatch.setenv("HANAMIKOJI_CONCURRENCY", "2")
    program = [sys.executable] if way == "script" else [*HANAMIKOJI, "play"]
    command = [*program, written(tmp_path, WAITING)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for((tmp_path / "thinking").exists)
            process.send_signal(signal.SIGINT)
            read_until(process.stderr, "Finishing the games in play")
            if presses == 2:
                process.send_signal(signal.SIGINT)
                wait_for(lambda: len(endings(organiser)) == 2)
            if not stays_stuck:
                (tmp_path / "go on").touch()
            assert process.wait(60) == (-signal.SIGINT if way == "script" else 130)
            assert "Traceback" not in process.stderr.read()
        finally:
            kill_tree(process)
    assert endings(organiser) == ["resigned" if presses == 2 else "normal"] * 2


def test_ctrl_c_ends_ladder_play_with_the_score(organiser, admin, tmp_path):
    admin.prompt_bot(admin.register("rival"), ladder=True)
    done = hanamikoji("play", written(tmp_path, QUITS_IN_ITS_THIRD_GAME))
    assert (done.returncode, done.stdout) == (130, "")
    assert done.stderr.splitlines()[-1].startswith("Stopped after 3 games: won ")


def test_ctrl_c_with_no_game_ends_play_though_the_server_has_gone():
    with ExitStack() as running:
        server = running.enter_context(ThrowawayServer())
        with started("play", "random", "--server", server.address) as process:
            read_until(process.stderr, "Connected")
            running.close()
            read_until(process.stderr, "Reconnecting")
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130


@pytest.mark.parametrize(("is_new_version", "code"), [(False, 1), (True, 0)])
def test_a_bot_that_another_with_its_name_replaces_is_told_of_the_name_flag(
    organiser, admin, tmp_path, is_new_version, code
):
    with started("play", written(tmp_path, FIRST_ACTION)) as first:
        read_until(first.stderr, "Connected")
        version = "new" if is_new_version else organiser.json("bot", "show", "bot")["version"]
        admin.prompt_bot(token_for(admin.address, "bot"), version=version)
        _, err = first.communicate(timeout=60)
    assert (first.returncode, "--name NAME" in err) == (code, True)
