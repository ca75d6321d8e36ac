"""When a worker fails, or lacks something, no bot loses a game."""

import os
import time
from contextlib import suppress

import psutil

from tests.processes import HANAMIKOJI, started, wait_for
from tests.runner.worker.hosts import terminations
from tests.runner.worker.workers import AFTER_ITS_TRIAL, SOUND, folder_with

SLOW = AFTER_ITS_TRIAL.format("print(flush=True); time.sleep(0.02)")


def test_nobody_loses_when_a_workers_processes_are_killed_from_the_bots_up(own_arena):
    host, start_worker = own_arena
    worker = start_worker()
    names = [host.accepted(SLOW), host.accepted(SLOW)]
    cup = host.begin(names, "--games", 4, "--no-show", "0s")
    host.logs(names[0])
    for process in reversed(worker.family):
        with suppress(psutil.NoSuchProcess):
            process.kill()
        time.sleep(0.01)
    assert "in mid-work" in wait_for(host.troubles)[0]["message"]
    for shown in host.do("tournament", "show", cup), host.do("bot", "show", names[0]):
        assert "No worker is connected" in shown
    start_worker()
    assert terminations(host.finished(cup)) == ["normal"] * 4


def test_a_worker_without_a_bots_library_leaves_it_to_one_that_has_it(own_arena, tmp_path):
    host, start_worker = own_arena
    library = folder_with(tmp_path, "library", strategy_py=SOUND)
    first = start_worker("--share", library)
    needy = host.accepted(f"import sys; sys.path.append({str(library)!r})\nfrom strategy import *")
    sound = host.accepted(SOUND)
    first.kill()
    start_worker()
    cup = host.begin([needy, sound], "--games", 2, "--no-show", "0s")
    (trouble,) = wait_for(host.troubles)
    assert (trouble["bot"], "strategy" in trouble["message"]) == (needy, True)
    start_worker("--share", library)
    assert terminations(host.finished(cup)) == ["normal"] * 2


def test_a_library_that_is_removed_under_a_running_worker_loses_no_game(own_arena, tmp_path):
    host, start_worker = own_arena
    library = folder_with(tmp_path, "library", strategy_py=SOUND)
    start_worker("--share", library)
    needy = host.accepted(f"import sys; sys.path.append({str(library)!r})\nfrom strategy import *")
    names = [needy, host.accepted(SOUND)]
    host.finished(host.begin(names, "--games", 1))
    (library / "strategy.py").unlink()
    cup = host.begin(names, "--games", 1)
    assert wait_for(host.troubles)[0]["bot"] == needy
    assert host.games("--tournament", cup) == []


def test_a_bot_that_no_longer_starts_on_a_worker_like_its_first_cannot_hold_up_a_cup(
    own_arena, tmp_path
):
    host, start_worker = own_arena
    (switch := folder_with(tmp_path, "shared") / "switch").write_text("on ")
    written_at = switch.stat().st_mtime_ns
    workers = [start_worker("--share", switch.parent)]
    unable = f"import pathlib; assert 'on' in pathlib.Path({str(switch)!r}).read_text()"
    names = [
        host.accepted(unable + SOUND),
        host.accepted(SOUND, check_py=unable, bot_toml='build = "python3 check.py"'),
        host.accepted(SOUND),
    ]
    workers.append(start_worker("--share", switch.parent))
    workers[0].kill()
    # It stands for a cause inside the bot, such as the date, so the worker must see no change.
    switch.write_text("off")
    os.utime(switch, ns=(written_at, written_at))
    games = host.finished(host.begin(names, "--games", 1))
    assert (terminations(games), host.troubles()) == (["crash"] * 3, [])


def test_a_full_disk_fails_no_submission(own_arena, tmp_path):
    host, start_worker = own_arena
    (tiny := tmp_path / "tiny").mkdir()
    on_a_tiny_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "100000", "--tmpfs", str(tiny)]
    start_worker(command=[*on_a_tiny_disk, *HANAMIKOJI], HANAMIKOJI_HOME=str(tiny))
    bot = folder_with(tmp_path, "large", bot_py=SOUND, weights_txt="0" * 1_000_000)
    with started("submit", bot, "--server", host.address) as submitting:
        assert "No space left" in wait_for(host.troubles)[0]["message"]
        start_worker()
        assert submitting.wait() == 0
