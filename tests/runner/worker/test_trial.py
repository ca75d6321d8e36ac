"""A worker builds each new submission and tries it."""

import json

import pytest

from tests.runner.programs import invoke
from tests.runner.worker.workers import (
    AFTER_ITS_TRIAL,
    SOUND,
    folder_with,
)


def test_a_failed_submission_says_why_and_leaves_the_earlier_one_playing(host):
    name = host.accepted(SOUND, bot_toml='build = "echo compiling"')
    assert "compiling" in host.last.err
    playing = host.json("bot", "show", name)["hosting"]["version"]
    for files, words in [
        ({"bot_toml": "build = \"sh -c 'echo no semicolon; exit 3'\""}, ["no semicolon", "code 3"]),
        ({"bot_toml": "", "bot_py": "def choose(d): 1 / 0"}, ["ZeroDivision", "The position"]),
        ({"bot_py": "import no_such_library"}, ["no_such_library"]),
    ]:
        host.submit(name=name, **files)
        assert host.last.code == 1
        assert all(word in host.last.err for word in words), host.last.err
    states = [each["state"] for each in host.json("bot", "submissions", name)["submissions"]]
    assert states == ["failed"] * 3 + ["accepted"]
    (game,) = host.finished(host.begin([name, host.shared()], "--games", 1))
    assert (game["termination"], playing in game["versions"]) == ("normal", True)


@pytest.mark.parametrize("build", ["no-such-compiler", "sh -c no-such-compiler", "make"])
def test_a_missing_compiler_is_reported_to_the_organiser(host, build):
    settings = f'build = "{build} -f bot.mk"\nrun = "exec:./bot"'
    name = host.submit(bot_toml=settings, bot_mk="bot:\n\tno-such-compiler")
    assert host.last.code == 1
    assert "no worker can run it" in host.last.err
    assert "no-such-compiler" in host.last.err
    assert name in [each["bot"] for each in host.troubles()]


def test_submit_names_the_files_that_it_leaves_out(host):
    folder_with(host.folder / "careless", "data", a_txt="", b_txt="")
    host.accepted(SOUND, name="careless", weights_bin="", _gitignore="*.bin\ndata")
    said = "Not sent, because they are in .gitignore, or are results: data, weights.bin."
    assert said in host.last.err


def test_a_bot_that_only_wastes_time_does_not_keep_its_trial_open(own_arena):
    host, start_worker = own_arena
    shorter = "import hanamikoji_runner.worker.trial as trial; trial.MOST_SECONDS_OF_PLAY = 0"
    site = folder_with(host.folder, "site", sitecustomize_py=shorter)
    start_worker("--load-time", "3s", PYTHONPATH=str(site))
    dawdler = AFTER_ITS_TRIAL.format("pass").replace("self.games += 1", "time.sleep(1)")
    host.accepted(
        dawdler.replace("return random", "raise __import__('hanamikoji_client').Resign #")
    )


def test_what_admin_submissions_writes_can_be_marked(host, tmp_path):
    sound, broken = host.shared(), host.submit("import no_such_library")
    host.do("admin", "submissions", tmp_path / "code")
    for file in (tmp_path / "code").iterdir():
        if file.stem not in (sound, broken):  # It belongs to another test.
            file.unlink()
    flags = "--submissions", tmp_path / "code", "--against", "random", "--games", 2, "--json"
    marks = json.loads(invoke("run", *flags).stdout)["standings"]
    assert {row["name"]: row["status"] == "ok" for row in marks} == {sound: True, broken: False}
