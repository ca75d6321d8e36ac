"""However a match ends, it gives the score so far and keeps the records."""

import json
import signal
import sys

import pytest

from hanamikoji_cli import main
from tests.client.programs import (
    FIRST_ACTION,
    as_program,
    hanamikoji,
    match,
    records,
    started,
    written,
)
from tests.processes import wait_for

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
FRAIL_PROGRAM = """
    import json, sys
    games = set()
    for line in sys.stdin:
        games.add(json.loads(line)["game_id"])
        print("oops" if len(games) == 4 else 0, flush=True)
"""
ONE_AT_A_TIME = "--concurrency", 1, "--move-time", "1s", "--bank", "0s", "--save", "games"


def frail(folder, at_the_start="pass", in_play="pass"):
    return written(folder, FRAIL.format(at_the_start=at_the_start, in_play=in_play))


def steady_grpc_bot(folder):
    source = f"from hanamikoji_client import play\n{FIRST_ACTION}play(choose)"
    return as_program("grpc", written(folder, source, "steady.py"))


@pytest.mark.parametrize("on_a_server", [False, True])
def test_a_crash_gives_the_error_the_score_so_far_and_the_records(tmp_path, on_a_server):
    opponent = steady_grpc_bot(tmp_path) if on_a_server else "random"
    arguments = "match", frail(tmp_path, in_play="1 / 0"), opponent, *ONE_AT_A_TIME
    done = hanamikoji(*arguments, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["games"], result["forfeits"]) == (1, 3, [0, 0])
    assert result["failure"] == "bot: the bot raised ZeroDivisionError in choose: division by zero"
    assert "The position" in result["details"]
    assert len(records(tmp_path / "games")) == 3

    done = hanamikoji(*arguments)
    assert (done.returncode, "in 3 games" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("kind", "fault", "termination"),
    [
        ("file", {"in_play": "1 / 0"}, "abandoned"),
        ("file", {"in_play": "return None"}, "abandoned"),
        ("file", {"at_the_start": "os._exit(3)"}, "abandoned"),
        ("file", {"in_play": "time.sleep(600)"}, "timeout"),
        ("exec", {}, "abandoned"),
        ("file on a server", {"at_the_start": "1 / 0"}, "resigned"),
        ("grpc", {"in_play": "os._exit(3)"}, "resigned"),
    ],
)
def test_recover_makes_each_fault_one_lost_game(tmp_path, kind, fault, termination):
    bot = written(tmp_path, FRAIL_PROGRAM) if kind == "exec" else frail(tmp_path, **fault)
    opponent = steady_grpc_bot(tmp_path) if kind == "file on a server" else "random"
    bot = bot if kind.startswith("file") else as_program(kind, bot)
    clock = ["--bank", "1m"] if termination == "resigned" else []  # A server times the restart.
    flags = [*ONE_AT_A_TIME[: 4 if clock else 6], *clock, "--save", "games"]
    result = match(bot, opponent, "--games", 9, "--recover", *flags)
    assert (result["games"], result["forfeits"]) == (9, [2, 0])
    endings = [game["termination"] for game in records(tmp_path / "games")]
    assert endings == (["normal"] * 3 + [termination]) * 2 + ["normal"]
    assert main(["verify", "games"]) == 0


def test_recover_restarts_a_grpc_bot_that_hangs(tmp_path):
    bot = as_program("grpc", frail(tmp_path, in_play="time.sleep(600)"))
    result = match(bot, "random", "--games", 6, "--recover", "--bank", "5s")
    assert (result["games"], result["forfeits"]) == (6, [1, 0])


@pytest.mark.parametrize("kind", ["file", "grpc"])
def test_recover_does_not_restart_a_bot_that_cannot_start(tmp_path, kind):
    bot = written(tmp_path, "raise SystemExit(3)")
    done = hanamikoji(
        "match", bot if kind == "file" else as_program(kind, bot), "random", "--recover"
    )
    assert (done.returncode, done.stdout) == (1, "")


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
    done = hanamikoji("match", "bot.py", "random", "--games", 1, "--json")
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
    # It freezes its table and itself for longer than its clock, as closing a laptop would.
    source = """
        import os, subprocess
        both = f"{os.getpid()} {os.getppid()}"
        naps = [f"kill -STOP {both}; sleep 1.5; kill -CONT {both}"]

        def choose(decision):
            if naps:
                subprocess.run(["sh", "-c", naps.pop()])
            return decision.legal_actions[0]
    """
    result = match(written(tmp_path, source), "random", "--games", 1, "--bank", "0s")
    assert result["forfeits"] == [0, 0]


def test_an_earlier_file_is_untouched_until_there_is_a_game_to_write(tmp_path):
    old = tmp_path / "old.jsonl"
    assert hanamikoji("match", "random", "greedy", "--games", 1, "--save", old).returncode == 0
    earlier_games = old.read_text()
    done = hanamikoji("match", written(tmp_path, "def choose(:"), "random", "--save", old)
    assert (done.returncode, old.read_text()) == (1, earlier_games)
    assert "SyntaxError" in done.stderr


@pytest.mark.parametrize("path", [".", "missing/games.jsonl", "bot.py"])
def test_a_file_that_cannot_be_written_is_refused_before_any_bot_starts(tmp_path, path):
    bot = written(tmp_path, f"open('loaded', 'w')\n{FIRST_ACTION}")
    done = hanamikoji("match", bot, "random", "--save", path)
    assert (done.returncode, done.stderr.count("\n"), "--save" in done.stderr) == (1, 1, True)
    assert not (tmp_path / "loaded").exists()
