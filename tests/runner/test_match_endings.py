"""However a match ends, it gives the score so far and keeps the records."""

import json
import signal
import subprocess
import sys

import psutil
import pytest

from hanamikoji_cli import main
from tests.processes import HANAMIKOJI, started, wait_for
from tests.runner.programs import (
    FIRST_ACTION,
    as_program,
    invoke,
    is_alive,
    match,
    records,
    written,
)

# It fails in its fourth game, and so does each new process of it.
FRAIL = """
    import os, time
    from hanamikoji_client import Bot, play

    class Frail(Bot):
        games = 0

        def on_game_started(self, notice):
            self.games += 1
            if self.games == 4: {at_the_start}

        def choose(self, decision):
            if self.games == 4: {in_play}
            return decision.legal_actions[0]

    if __name__ == "__main__":
        play(Frail)
"""
ONE_AT_A_TIME = "--concurrency", 1, "--move-time", "1s", "--bank", "0s", "--save", "games"


def frail(folder, at_the_start="pass", in_play="pass"):
    return written(folder, FRAIL.format(at_the_start=at_the_start, in_play=in_play))


def test_a_crash_gives_the_error_the_score_so_far_and_the_records(tmp_path):
    arguments = "match", frail(tmp_path, in_play="1 / 0"), "random", *ONE_AT_A_TIME
    done = invoke(*arguments, "--json", real_engines=True)
    result = json.loads(done.stdout)
    assert (done.returncode, result["games"], result["forfeits"]) == (1, 4, [1, 0])
    assert result["failure"] == "bot: the bot raised ZeroDivisionError in choose: division by zero"
    assert "The position" in result["details"]
    assert len(records(tmp_path / "games")) == 4

    done = invoke(*arguments)
    assert (done.returncode, "in 4 games" in done.stdout) == (1, True)


@pytest.mark.parametrize("kind", ["python", "grpc"])
def test_a_crash_on_a_notice_loses_the_game_at_the_bots_next_move(tmp_path, kind):
    bot = frail(tmp_path, at_the_start="os._exit(3)")
    bot = bot if kind == "python" else as_program(kind, bot)
    assert match(bot, "random", "--games", 5, "--recover", *ONE_AT_A_TIME)["forfeits"] == [1, 0]
    endings = [game["termination"] for game in records(tmp_path / "games")]
    assert endings == ["normal"] * 3 + ["crash", "normal"]
    assert main(["verify", "games"]) == 0


def test_a_crash_after_a_game_leaves_its_result_standing(tmp_path):
    source = """
        from hanamikoji_client import Bot

        class Forgetful(Bot):
            def choose(self, decision):
                return decision.legal_actions[0]
            def on_game_over(self, notice):
                raise KeyError(notice.game_id)
    """
    result = match(written(tmp_path, source), "random", "--games", 3, "--recover")
    assert result["forfeits"] == [0, 0]
    done = invoke("match", "bot.py", "random", "--games", 1, "--json")
    assert (done.returncode, json.loads(done.stdout)["games"]) == (1, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_gives_the_score_of_exactly_the_games_that_are_saved(tmp_path, ending):
    saved, number = tmp_path / "games", signal.Signals[ending]
    with started("match", "random", "greedy", "--games", 100_000, "--save", saved, "--json") as run:
        wait_for(lambda: saved.exists() and saved.stat().st_size > 50_000)
        run.send_signal(number)
        out, err = run.communicate(timeout=60)
    assert (run.returncode, err) == (128 + number, "")
    assert 10 < json.loads(out)["games"] == len(records(saved)) < 100_000


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_bot_does_not_pay_for_a_time_in_which_the_whole_machine_stood_still(tmp_path):
    # It freezes its referee and itself for longer than its clock, as closing a laptop would.
    source = """
        import os, subprocess
        both = f"{os.getpid()} {os.getppid()}"
        naps = [f"kill -STOP {both}; sleep 1.2; kill -CONT {both}"]

        def choose(decision):
            if naps:
                subprocess.run(["sh", "-c", naps.pop()])
            return decision.legal_actions[0]
    """
    result = match(
        written(tmp_path, source), "random", "--games", 1, "--bank", "0s", real_engines=True
    )
    assert result["forfeits"] == [0, 0]


def test_an_earlier_file_is_untouched_until_there_is_a_game_to_write(tmp_path):
    old = tmp_path / "old.jsonl"
    assert invoke("match", "random", "greedy", "--games", 1, "--save", old).returncode == 0
    earlier_games = old.read_text()
    done = invoke("match", written(tmp_path, "def choose(:"), "random", "--save", old)
    assert (done.returncode, old.read_text()) == (1, earlier_games)
    assert "SyntaxError" in done.stderr


@pytest.mark.parametrize("path", [".", "missing/games.jsonl", "bot.py"])
def test_a_file_that_cannot_be_written_is_refused_before_any_bot_starts(tmp_path, path):
    bot = written(tmp_path, f"open('loaded', 'w')\n{FIRST_ACTION}")
    done = invoke("match", bot, "random", "--save", path)
    assert (done.returncode, done.stderr.count("\n"), "--save" in done.stderr) == (1, 1, True)
    assert not (tmp_path / "loaded").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_a_match_that_is_stopped_leaves_no_process(tmp_path, monkeypatch, ending):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    stuck = written(tmp_path, "import time; open('started', 'w'); time.sleep(600)")
    command = [*HANAMIKOJI, "match", as_program("exec", stuck), "search", "--bank", "10m"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as parent:
        wait_for((tmp_path / "started").exists)
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(ending)
        try:
            assert b"Traceback" not in parent.stderr.read()
        finally:
            parent.kill()  # If it hangs, this test fails at its timeout, and the others go on.
    wait_for(lambda: not any(map(is_alive, family)))
