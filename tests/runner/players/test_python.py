"""Finding the bot in a Python file, and what its process reports."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hanamikoji.game.view import view_of
from hanamikoji_client.errors import Fault
from hanamikoji_runner.players.python import _encode
from hanamikoji_runner.players.python_decisions import SentDecision, plain_actions, view_reader
from tests.client.stream.scripted import offline_decision, states_of_a_game
from tests.runner.programs import a_player, invoke, written

pytestmark = pytest.mark.quick

LAST = "def choose(decision):\n    return decision.legal_actions[-1]\n"
LEGAL = offline_decision().legal_actions
TUNABLE = """
    import sys
    from hanamikoji_client import Bot, play

    class Tunable(Bot):
        def __init__(self, index{default}):
            self.index = index
        def choose(self, decision):
            return decision.legal_actions[self.index]

    if __name__ == "__main__":
        play(Tunable(int(sys.argv[1]) if sys.argv[1:] else 5))
"""


def choice_of(bot):
    with a_player(bot) as player:
        return player.choose(offline_decision(bank_left=60)).action


def fault_of(path):
    with pytest.raises(Fault) as caught:
        choice_of(path)
    return caught.value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bot_in_a_folder_with_spaces_imports_its_sibling(tmp_path, encoding):
    folder = tmp_path / "my bots 花見"
    folder.mkdir()
    sibling = f"sibling_{encoding.replace('-', '_')}"
    written(folder, LAST, f"{sibling}.py")
    (folder / "bot.py").write_bytes(f"# é\r\nfrom {sibling} import choose\r\n".encode(encoding))
    assert choice_of(folder / "bot.py") is LEGAL[-1]


def test_the_class_form_is_found_even_beside_its_base_and_a_dataclass(tmp_path):
    source = """
        from __future__ import annotations
        from dataclasses import dataclass
        from hanamikoji_client import Bot

        @dataclass
        class Base(Bot):
            index: int = 0
            def choose(self, decision):
                return decision.legal_actions[self.index]

        @dataclass
        class Mine(Base):
            index: int = 2
    """
    assert choice_of(written(tmp_path, source)) is LEGAL[2]


def test_the_files_own_class_comes_before_an_imported_choose(tmp_path):
    written(tmp_path, LAST, "other.py")
    source = """
        from hanamikoji_client import Bot
        from other import choose

        class Mine(Bot):
            def choose(self, decision):
                return decision.legal_actions[1]
    """
    assert choice_of(written(tmp_path, source)) is LEGAL[1]


def test_a_syntax_error_is_shown_once_and_only_in_the_authors_file(tmp_path):
    details = fault_of(written(tmp_path, "def choose(:")).details
    assert (details.count("SyntaxError"), details.count('File "')) == (1, 1)


def test_an_exception_shows_only_the_authors_frames_and_the_position(tmp_path):
    fault = fault_of(written(tmp_path, "def think():\n    1 / 0\ndef choose(d):\n    think()"))
    assert str(fault) == "the bot raised ZeroDivisionError in choose: division by zero"
    frames = [line.split(", ")[-1] for line in fault.details.splitlines() if "File" in line]
    assert frames == ["in choose", "in think"]
    assert "1 / 0" in fault.details
    assert "The position (game g, round 1)" in fault.details


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def choose(d): pass", "returned None"),
        ("def choose(d): return 0", "return decision.legal_actions[index]"),
        ("def choose(d): return 'secret A'", "Action.parse"),
        (
            "def choose(d): return d.legal_actions[0].parse('take A')",
            "'take A', which is not legal",
        ),
        ("def choose(d): raise SystemExit(3)", "raised SystemExit"),
        ("import argparse; argparse.ArgumentParser().error('no')", "called exit(2) while"),
        ("def choose(d) pass", "raised SyntaxError while"),
        ("import no_such_thing", "raised ModuleNotFoundError while"),
        ("async def choose(d): pass", "is async"),
        (TUNABLE.format(default="").partition("if __name__")[0], "needs arguments"),
        ("def pick(d): pass", "has no bot"),
    ],
)
def test_a_mistake_is_named(tmp_path, source, message):
    assert message in str(fault_of(written(tmp_path, source)))


@pytest.mark.parametrize(
    ("source", "arguments", "index"),
    [
        ("import sys\ndef choose(d): return d.legal_actions[int(sys.argv[2])]", " 'a b' 4", 4),
        ("from hanamikoji_client import play\nplay(lambda d: d.legal_actions[2])\n1 / 0", "", 2),
        (TUNABLE.format(default=""), "", 5),
        (TUNABLE.format(default="=1"), "", 5),
        (TUNABLE.format(default="=1"), " 3", 3),
        (TUNABLE.format(default="=1"), " --", 5),
        (
            f"import sys\n{LAST}if __name__ == '__main__': I = int(sys.argv[1])".replace("-1", "I"),
            " 6",
            6,
        ),
    ],
    ids=[
        "arguments",
        "no main block",
        "built in the main block",
        "could be made without it",
        "given arguments",
        "asked for",
        "no play",
    ],
)
def test_the_bot_is_found_however_a_script_makes_it(tmp_path, source, arguments, index):
    assert choice_of(f"{written(tmp_path, source)}{arguments}") is LEGAL[index]


@pytest.mark.parametrize(
    ("top", "block", "is_script"),
    [
        ("from hanamikoji_client import play", "play(choose)", True),
        ("from hanamikoji_client import play as go", "go(choose)", True),
        ("from hanamikoji_client import *", "play(choose)", True),
        ("import hanamikoji_client", "hanamikoji_client.play(choose)", True),
        ("import hanamikoji_client.bots", "hanamikoji_client.play(choose)", True),
        ("", "import hanamikoji_client as h; h.play (choose, tournament='cup')", True),
        ("from hanamikoji_client import play\ngo = play", "go(choose)", True),
        ("from hanamikoji_client import play", "pass  # Later: play(choose)", False),
        ("from hanamikoji_client import Bot", "print('play(choose)')", False),
        ("from hanamikoji_client import *\ndef play(bot): pass", "play(choose)", False),
        ("def play(bot): pass", "play(choose)", False),
        ("import hanamikoji_client as h", "h.play_game(choose, choose)", False),
        ("import hanamikoji_client", "music.play(1)", False),
    ],
)
def test_a_file_is_a_script_only_if_it_calls_the_sdks_play(tmp_path, top, block, is_script):
    source = f"{top}\nI = 0\n{LAST}if __name__ == '__main__':\n    I = 1\n    {block}"
    assert choice_of(written(tmp_path, source.replace("-1", "I"))) is LEGAL[is_script]


def test_a_file_with_no_bot_is_refused_without_running_its_main_block(tmp_path):
    source = TUNABLE.format(default="").replace("play(", "open('trained', 'w')  # play(")
    done = invoke("match", written(tmp_path, source), "random")
    assert (done.returncode, "Tunable in" in done.stderr) == (1, True)
    assert not (tmp_path / "trained").exists()


@settings(max_examples=20)
@given(st.binary(min_size=32, max_size=32), st.booleans())
def test_a_bots_process_reads_the_view_that_was_sent(seed, is_long_lived):
    for state in states_of_a_game(seed):
        view, actions = view_of(state, state.mover), state.legal_actions()
        plain = [_encode(view), plain_actions(actions), "g", 1, 2, 3]
        sent = SentDecision(plain, view_reader(is_long_lived))
        for decision in pickle.loads(pickle.dumps(sent)), sent:
            # An enum equals its number, and a repr tells them apart.
            assert (repr(decision.view), decision.legal_actions) == (repr(view), actions)


def test_a_bot_may_use_signals_and_processes_and_is_told_of_its_exit(tmp_path):
    source = """
        import atexit, multiprocessing, pathlib, signal
        atexit.register(pathlib.Path(__file__).with_name("saved").touch)

        def third(actions):
            return actions[2]

        def choose(decision):
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only the main thread may.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.apply(third, [decision.legal_actions])
    """
    assert choice_of(written(tmp_path, source)) is LEGAL[2]
    assert (tmp_path / "saved").exists()
