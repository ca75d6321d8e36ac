"""Bots that work under `python bot.py`, and so must work under our commands."""

import json
import os
import subprocess
import sys
from functools import partial

import pytest

from hanamikoji_runner.processes.cores import cores
from tests.processes import started
from tests.runner.programs import (
    FIRST_ACTION,
    as_program,
    hanamikoji,
    invoke,
    match,
    records,
    written,
)


def plays(bot, *flags):
    result = match(bot, "random", "--games", 6, *flags)
    return (result["games"], result["forfeits"]) == (6, [0, 0])


def test_a_bot_that_starts_to_think_late_never_waits_behind_its_own_games(tmp_path):
    source = """
        import threading, time
        interpreter = threading.Lock()

        def choose(decision):
            if decision.view.round == 3 and len(decision.view.moves) < 2:
                with interpreter:
                    time.sleep(0.2)
            return decision.legal_actions[0]
    """
    flags = "--bank", "0s", "--seed", 1, "--concurrency", 64
    result = match(written(tmp_path, source), "random", *flags, real_engines=True)
    assert (result["games"], result["forfeits"]) == (100, [0, 0])


def test_no_more_players_run_than_there_are_cores(tmp_path):
    source = f"import os\nopen(f'{{os.getpid()}}.pid', 'x')\n{FIRST_ACTION}"
    match(
        written(tmp_path, source),
        "random",
        "--games",
        2 * cores(),
        "--concurrency",
        1000,
        real_engines=True,
    )
    assert len(list(tmp_path.glob("*.pid"))) == cores()


def test_a_bot_may_change_directory(tmp_path):
    source = "import os\nos.chdir(os.path.dirname(__file__))\nopen('table').read()\n"
    written(tmp_path, source + FIRST_ACTION, "mine/bot.py")
    written(tmp_path, "", "mine/table")
    assert plays("mine/bot.py", "--save", "games")
    assert len(records(tmp_path / "games")) == 6


@pytest.mark.parametrize("name", ["random", "statistics"])
def test_a_file_named_like_a_standard_module_gets_the_standard_one(tmp_path, name):
    source = "import random, statistics\nrandom.choice, statistics.mean\n"
    assert plays(written(tmp_path, source + FIRST_ACTION, f"mine/{name}.py"))


def test_a_bot_is_called_on_the_thread_that_loaded_it(tmp_path):
    source = """
        import sqlite3
        openings = sqlite3.connect(":memory:")

        def choose(decision):
            return decision.legal_actions[openings.execute("select -1").fetchone()[0]]
    """
    assert plays(written(tmp_path, source))


def test_a_bot_loads_the_pickle_that_it_wrote_as_a_script(tmp_path):
    source = """
        import pathlib, pickle

        class Weights:
            index = -1

        if __name__ == "__main__":
            pathlib.Path("weights").write_bytes(pickle.dumps(Weights()))
        weights = pickle.loads(pathlib.Path("weights").read_bytes())

        def choose(decision):
            return decision.legal_actions[weights.index]
    """
    subprocess.run([sys.executable, written(tmp_path, source)], check=True)
    assert plays("bot.py")


@pytest.mark.parametrize("kind", ["file", "grpc"])
def test_a_bot_that_is_late_loses_on_time_with_no_allowance_for_a_network(tmp_path, kind):
    source = """
        import time
        from hanamikoji_client import play

        play(lambda decision: time.sleep(0.14) or decision.legal_actions[0])
    """
    bot = (
        written(tmp_path, source) if kind == "file" else as_program(kind, written(tmp_path, source))
    )
    clock = "--move-time", "100ms", "--bank", "0s"
    assert match(bot, "random", "--games", 4, *clock, "--save", "games")["forfeits"][0] >= 3
    assert invoke("verify", "games").returncode == 0


def test_a_program_gets_the_end_of_its_input_and_a_moment_to_finish(tmp_path):
    source = "n=0; while read -r line; do n=$((n + 1)); echo 0; done; sleep 0.5; echo $n > learned"
    written(tmp_path, source, "bot.sh")
    assert plays("exec:sh bot.sh", "--concurrency", 1)
    assert int((tmp_path / "learned").read_text()) >= 6 * 6


@pytest.mark.parametrize("bot", ["exec:sh bot.sh", "bot.py"])
def test_a_start_is_not_charged_to_the_first_move(tmp_path, bot):
    written(tmp_path, "sleep 0.7; while read -r line; do echo 0; done", "bot.sh")
    written(tmp_path, f"import time\ntime.sleep(0.7)\n{FIRST_ACTION}")
    assert plays(bot, "--move-time", "500ms", "--bank", "0s")


@pytest.mark.parametrize(
    "command", ["check bot.py", pytest.param("match bot.py random", marks=pytest.mark.long)]
)
def test_a_bot_that_never_loads_fails_after_the_load_time_and_shows_where(tmp_path, command):
    written(tmp_path, "import time\n\nwhile True:\n    time.sleep(1)")
    done = invoke(*command.split(), "--load-time", "2s", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert "did not start within 2s: if it needs longer, give --load-time" in report["failure"]
    assert [
        line.split(", ", 1)[1] for line in report["details"].splitlines() if "File" in line
    ] == ["line 4, in <module>"]


@pytest.mark.skipif(sys.platform != "linux", reason="pins the command to one core")
def test_all_of_a_short_thought_is_charged_though_the_bot_shares_its_referees_core(tmp_path):
    source = """
        import time

        def choose(decision):
            until = time.perf_counter() + 0.002
            while time.perf_counter() < until:
                pass
            return decision.legal_actions[0]
    """
    one_core = partial(os.sched_setaffinity, 0, [min(os.sched_getaffinity(0))])
    flags = "--games", 5, "--save", "games"
    done = hanamikoji("match", written(tmp_path, source), "bot.py", *flags, preexec_fn=one_core)
    assert done.returncode == 0, done.stderr
    games = records(tmp_path / "games")
    assert min(ms for game in games for each in game["rounds"] for ms in each["time_used_ms"]) >= 2


@pytest.mark.skipif(cores() < 2, reason="a lone player may read standard input")
def test_an_exec_program_that_is_given_as_a_file_does_not_wait_for_the_keyboard(tmp_path):
    bot = written(tmp_path, "import sys\nfor line in sys.stdin: print(0)")
    with started("match", bot.name, "random", stdin=subprocess.PIPE) as process:
        assert process.wait(50) == 1
        assert 'run it as "exec:python bot.py"' in process.stderr.read()


@pytest.mark.parametrize("file", ["x" * 300, "loop"], ids=["name too long", "link to itself"])
def test_a_bot_may_try_to_open_a_file_that_cannot_be_opened(tmp_path, file):
    (tmp_path / "loop").symlink_to("loop")
    assert plays(written(tmp_path, f"try: open({file!r})\nexcept OSError: pass\n{FIRST_ACTION}"))
