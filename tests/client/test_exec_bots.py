import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hanamikoji_cli.runner.exec_json import decision_line, read_answer
from hanamikoji_cli.runner.loading import load_bot
from hanamikoji_client import Resign
from hanamikoji_client.errors import BotError
from tests.client.programs import as_program, is_alive, written
from tests.client.scripted import offline_decision
from tests.processes import wait_for

LEGAL = offline_decision().legal_actions


def program(folder, source):
    return as_program("exec", written(folder, source))


def test_a_decision_is_one_line_with_letters_and_the_notation():
    line = decision_line(offline_decision())
    document = json.loads(line)
    assert line.count(b"\n") == 1
    assert document["legal_actions"] == [str(action) for action in LEGAL]
    assert document["view"]["hand"] == [card.letter for card in offline_decision().view.hand]
    assert document["view"]["favors"] == dict.fromkeys("ABCDEFG", "neither")


@pytest.mark.parametrize("answer", ["3", " 3\r", str(LEGAL[3]).upper(), f'"{LEGAL[3]}"'])
def test_an_answer_is_an_index_or_the_notation(answer):
    assert read_answer(answer, LEGAL) is LEGAL[3]


@settings(derandomize=True, deadline=None)
@given(st.text() | st.integers().map(str))
def test_any_other_line_is_a_legal_action_or_a_message(line):
    try:
        assert read_answer(line, LEGAL) in LEGAL
    except ValueError as error:
        assert str(error).startswith(("printed", "answered"))


def test_a_program_resigns_and_its_standard_error_reaches_its_author(tmp_path, capfd):
    source = "import sys; input(); print('hm', file=sys.stderr); print('resign')"
    with load_bot(program(tmp_path, source)) as bot, pytest.raises(Resign):
        bot.choose(offline_decision())
    assert capfd.readouterr() == ("", "hm\n")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("input(); raise SystemExit(3)", "crashed: it exited with code 3"),
        ("input()", "exited before it answered"),
        ("print('Loading...', flush=True); input()", "printed 'Loading...'"),
        ("input(); print(999)", "goes from 0 to"),
        ("input(); print('take A')", "not one of its legal_actions"),
        ("import sys\nwhile True: sys.stdout.write('x' * 9999)", "printed 'xxx"),
    ],
)
def test_a_broken_program_is_told_what_it_did(tmp_path, source, message):
    with load_bot(program(tmp_path, source)) as bot, pytest.raises(BotError) as caught:
        bot.choose(offline_decision(bank_left=100))
    assert message in str(caught.value)
    assert "The position" in caught.value.details


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import time; time.sleep(600)", "hangs"),
        ("import sys\nfor line in sys.stdin: print(0)", "flush standard output"),
        ("import sys\nfor line in sys.stdin: pass", "printed no answer"),
    ],
)
def test_a_silent_program_is_told_why(tmp_path, source, message):
    with load_bot(program(tmp_path, source)) as bot, pytest.raises(BotError, match=message):
        bot.choose(offline_decision(move_time_left=0, bank_left=0))


def test_copies_of_a_program_think_at_the_same_time(tmp_path):
    source = """
        import os, pathlib, time
        folder = pathlib.Path(__file__).parent
        input()
        (folder / f"{os.getpid()}.asked").touch()
        while len(list(folder.glob("*.asked"))) < 3:
            time.sleep(0.01)
        print(0)
    """
    with load_bot(program(tmp_path, source), 3) as bot, ThreadPoolExecutor(3) as threads:
        answers = threads.map(bot.choose, [offline_decision(bank_left=60)] * 3)
        assert list(answers) == [LEGAL[0]] * 3


STUBBORN = """
    import signal, subprocess, sys, time
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    input()
    print(0, flush=True)
    time.sleep(600)
"""
PARENT = """
import signal, sys
from hanamikoji_cli.runner.loading import load_bot
from hanamikoji_cli.runner.signals import unwind_on_sigterm
from tests.client.scripted import offline_decision
signal.signal(signal.SIGINT, signal.default_int_handler)
with unwind_on_sigterm(), load_bot(sys.argv[1]) as bot:
    print(bot.choose(offline_decision(bank_left=60)), flush=True)
    sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["exit", "SIGINT", "SIGTERM", "SIGKILL"])
def test_no_child_or_grandchild_outlives_the_parent(tmp_path, pytestconfig, ending):
    command = [sys.executable, "-c", PARENT, program(tmp_path, STUBBORN)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, **pipes) as parent:
        assert parent.stdout.readline()
        family = psutil.Process(parent.pid).children(recursive=True)
        assert len(family) == 3, "the program, its child, and the reaper"
        if ending != "exit":
            parent.send_signal(signal.Signals[ending])
            parent.wait()
    wait_for(lambda: not any(map(is_alive, family)))
