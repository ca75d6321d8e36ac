"""A run that is interrupted, or whose field has changed, plays only what it must."""

import signal

import psutil
import pytest

from tests.processes import started, wait_for
from tests.runner.marking.classes import C_PROGRAM, Run, on_move, steady, under, write_files
from tests.runner.programs import invoke, is_alive

# Its marks depend on how many games one process plays.
CRASHES_LATE = on_move(40, "raise ValueError")


def cards_and_moves(games):
    return [(g["id"], g["players"], g["seed"], [r["moves"] for r in g["rounds"]]) for g in games]


@pytest.mark.timeout(400)
@pytest.mark.parametrize("format", [pytest.param("round-robin", marks=pytest.mark.long), "swiss"])
def test_killed_half_way_it_gives_the_marks_of_an_unbroken_run(format, bubblewrap, tmp_path):
    files = {"a.py": steady(1), "b.py": steady(2), "c.py": CRASHES_LATE, "d.py": "?"}
    flags = "greedy", "--submissions", write_files(tmp_path / "class", files), "--format", format
    flags += "--games", 10
    out = tmp_path / "killed"
    games = out / "state/scratch/drafts/games.jsonl"
    with started("run", *flags, "--concurrency", 2, "--out", out) as run:
        wait_for(lambda: games.exists() and games.stat().st_size, seconds=150)
        family = wait_for(lambda: psutil.Process(run.pid).children(recursive=True))
        run.kill()
    wait_for(lambda: not any(map(is_alive, family)))
    assert not (tmp_path / "killed/marks.csv").exists()

    resumed = Run(out, *flags, real_engines=True)
    seed = resumed.document["seed"]
    unbroken = Run(tmp_path / "unbroken", *flags, "--seed", seed, "--concurrency", 1)
    assert "were played in an earlier run" in resumed.notes
    assert f"The seed was {seed}" in resumed.notes
    assert "Ranked with the class: greedy." in resumed.notes
    assert resumed.rows["c"]["faults"]
    assert resumed.marks_text == unbroken.marks_text
    assert cards_and_moves(resumed.games) == cards_and_moves(unbroken.games)


def test_only_the_games_of_a_replaced_or_new_submission_are_played(bubblewrap, tmp_path):
    counting_builds = C_PROGRAM | {
        "bot.toml": 'build = ["gcc -o bot bot.c", "sh -c \'date +%N >> log\'"]\nrun = "exec:./bot"'
    }
    files = {"a.py": steady(1), "b.py": "?", "d.py": steady(3), **under("c", counting_builds)}
    flags = "--submissions", write_files(tmp_path / "class", files), "--games", 2
    first = Run(tmp_path / "out", *flags)
    (log,) = (
        file for file in (first.out / "state/builds").iterdir() if b"./log" in file.read_bytes()
    )
    built = log.read_bytes()

    write_files(tmp_path / "class", {"b.py": steady(2), "d.py": steady(4), "aa.py": steady(5)})
    second = Run(tmp_path / "out", *flags)
    kept = [game for game in second.games if game in first.games]  # With the time that it ended.
    assert [sorted(game["players"]) for game in kept] == [["a", "c"]] * 2
    assert len(second.games) == 20
    assert log.read_bytes() == built

    (tmp_path / "class/aa.py").unlink()
    third = Run(tmp_path / "out", *flags)
    assert all(game in second.games for game in third.games)
    assert "not in this one: aa." in third.notes
    assert {file.stem for file in (third.out / "feedback").iterdir()} == set("abcd")


def test_other_settings_are_refused_and_the_results_stay(tmp_path):
    first = Run(tmp_path, "random", "greedy", "--games", 2)
    refused = invoke("run", "random", "greedy", "--games", 2, "--bank", "1s", "--out", tmp_path)
    assert refused.returncode == 2
    assert "--out holds a run with --bank 10s" in refused.stderr
    assert (tmp_path / "marks.csv").read_text(encoding="utf-8-sig") == first.marks_text


@pytest.mark.parametrize(
    ("number", "code"),
    [(signal.SIGINT, 130), pytest.param(signal.SIGTERM, 143, marks=pytest.mark.long)],
)
def test_a_second_run_is_refused_and_a_signal_stops_the_first(number, code, tmp_path):
    write_files(tmp_path, {"slow.py": on_move(1, "open('moved', 'w'); time.sleep(600)")})
    flags = "run", "slow.py", "random", "--move-time", "10m", "--out", "out"
    with started(*flags) as run:
        wait_for((tmp_path / "moved").exists)
        assert "another run is using" in invoke(*flags).stderr
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(number)
        _, notes = run.communicate(timeout=60)
    assert (run.returncode, "Traceback" in notes) == (code, False)
    assert not any(map(is_alive, family))


def test_another_bot_under_the_same_name_is_played(tmp_path):
    write_files(tmp_path, {"a.py": steady(1)})
    flags = "a.py", "--games", 4, "--seed", 1
    Run(tmp_path / "out", *flags, "rival=greedy")
    second, fresh = (Run(tmp_path / out, *flags, "rival=random") for out in ("out", "new"))
    assert cards_and_moves(second.games) == cards_and_moves(fresh.games)
