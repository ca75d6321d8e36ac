"""What goes wrong with the machine stops a run, and changes nobody's mark."""

import errno
import os
import shutil
import subprocess
import threading

import pytest

from hanamikoji_cli import main
from hanamikoji_runner.marking.out_folder import OutFolder
from hanamikoji_runner.sandbox import machine
from hanamikoji_runner.submission.finding import find_bot
from hanamikoji_runner.submission.unpacker import Unpacker
from tests.processes import HANAMIKOJI
from tests.runner.marking.classes import C_PROGRAM, Run, steady, under, write_files, zipped
from tests.runner.programs import invoke

FLAGS = ["--submissions", "class", "--against", "random", "--games", "2"]


@pytest.fixture
def earlier(bubblewrap, tmp_path):
    """Gives a function that says whether the results of a first run are as they were."""
    files = {"ada.zip": zipped({"bot.py": steady(1)}), "bo.py": steady(2), **under("cy", C_PROGRAM)}
    write_files(tmp_path / "class", files)
    out = Run(tmp_path / "out", *FLAGS).out

    def results():
        files = filter(os.path.isfile, out.rglob("*"))
        return {file: file.read_bytes() for file in files if out / "state" not in file.parents}

    before = results()
    write_files(tmp_path / "class", {"cy/bot.c": "not C"})
    return lambda: results() == before


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def no_thread(thread, start=threading.Thread.start):
    if thread.name == "trial":
        raise RuntimeError("can't start new thread")
    start(thread)


def test_a_run_stops_with_the_cause_and_the_earlier_marks_stay(earlier, monkeypatch, capsys):
    monkeypatch.setattr(Unpacker, "find_bot", staticmethod(find_bot))  # In reach of the patches.
    troubles = [
        (shutil, "copyfile", full_disk, "No space left on device"),
        (shutil, "copyfileobj", full_disk, "cannot unpack ada.zip: No space left"),
        (OutFolder, "open_games", full_disk, "No space left on device. No bot is blamed"),
        (threading.Thread, "start", no_thread, "raise 'ulimit -u'"),
        (machine, "kills_for_memory", lambda: 10**9, "has run out of memory"),
    ]
    for owner, name, trouble, words in troubles:
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, trouble)
            assert main(["run", *FLAGS, "--out", "out"]) == 1, name
        assert words in capsys.readouterr().err.splitlines()[-1]
        assert earlier(), name


def test_a_sandbox_that_cannot_be_made_in_mid_run_is_no_fault_of_the_bot(earlier, tmp_path):
    fails_later = f"""#!/bin/sh
        case "$*" in *python_main*) echo 'bwrap: Cannot allocate memory' >&2; exit 1;; esac
        exec {shutil.which("bwrap")} "$@"
    """
    write_files(tmp_path, {"bin/bwrap": fails_later, "class/bo.py": steady(3)})
    (tmp_path / "bin/bwrap").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    stopped = invoke("run", *FLAGS, "--out", "out", env=environment, real_engines=True)
    assert (stopped.returncode, earlier()) == (1, True)
    assert "cannot make a sandbox (bwrap: Cannot allocate memory)" in stopped.stderr


def test_the_users_own_limits_are_lifted_or_else_named(bubblewrap, tmp_path):
    write_files(tmp_path / "class", under("cy", C_PROGRAM))

    def run(*limits):
        command = ["prlimit", *limits, *HANAMIKOJI, "run", *FLAGS]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("--nproc=1500", "--nofile=256:", "--stack=1000000:").stdout.count(" ok\n") == 1
    refused = run("--as=20000000000")
    assert (refused.returncode, "'ulimit -H -v' is too low" in refused.stderr) == (1, True)
