import pytest

from hanamikoji_cli.runner.online import loaded_bot
from hanamikoji_cli.runner.spec import parse_spec
from hanamikoji_client import GameOver, GameStarted, Resign, Side
from hanamikoji_client.errors import BotError
from tests.client.programs import a_copy, written
from tests.client.scripted import offline_decision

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
    with a_copy(bot) as copy:
        return copy.choose(offline_decision(bank_left=60))


def fault_of(path):
    with pytest.raises(BotError) as caught:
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


def test_a_file_named_like_a_standard_module_does_not_replace_it(tmp_path):
    source = "import random\ndef choose(d):\n    return random.choice(d.legal_actions)"
    assert choice_of(written(tmp_path, source, "random.py")) in LEGAL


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
        (TUNABLE.format(default="=1"), "", 1),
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
        "needs none",
        "given arguments",
        "asked for",
        "no play",
    ],
)
def test_the_bot_is_found_however_a_script_makes_it(tmp_path, source, arguments, index):
    assert choice_of(f"{written(tmp_path, source)}{arguments}") is LEGAL[index]


@pytest.mark.parametrize(
    ("block", "warns"),
    [
        ("play(choose)", False),
        ("import hanamikoji_client as h; h.play(choose, tournament='cup')", False),
        ("train()", False),
        ("play(better)", True),
        ("DEPTH = 3; play(choose)", True),
    ],
)
def test_its_author_is_warned_when_a_script_may_play_another_bot(tmp_path, block, warns):
    with a_copy(written(tmp_path, f"{LAST}if __name__ == '__main__':\n    {block}")) as copy:
        assert ("main block" in copy.warning) == warns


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


WITNESS = """
    import os, pathlib
    from hanamikoji_client import Bot, Resign

    class Witness(Bot):
        def on_game_started(self, notice):
            print("noise")
            self.note(notice.game_id)
        def choose(self, decision):
            self.note(decision.game_id)
            if decision.game_id == "resigns": raise Resign
            if decision.game_id == "raises": raise KeyError("oops")
            if decision.game_id == "dies": os._exit(7)
            return decision.legal_actions[1]
        def note(self, game):
            with pathlib.Path(__file__).with_name(game).open("a") as log:
                print(os.getpid(), file=log)
"""


@pytest.fixture
def pool(tmp_path):
    with loaded_bot(parse_spec(str(written(tmp_path, WITNESS))), 2, None) as (bot, *_):
        yield bot


def start_and_choose(bot, game):
    bot.on_game_started(GameStarted(game, "", 0, "rival", "", 1, 10, 50))
    assert bot.choose(offline_decision(game, bank_left=60)) is LEGAL[1]


def test_each_game_goes_whole_to_a_copy_that_has_no_other(pool, tmp_path):
    start_and_choose(pool, "a")
    start_and_choose(pool, "b")
    pool.on_game_over(GameOver("b", Side.ME, "normal"))
    start_and_choose(pool, "c")
    a, b, c = ((tmp_path / game).read_text().split() for game in "abc")
    assert a == [a[0]] * 2
    assert b == c == [b[0]] * 2
    assert a != b


def test_a_game_too_many_shares_a_copy(pool, tmp_path):
    for game in "abc":
        start_and_choose(pool, game)
    assert (tmp_path / "c").read_text() == (tmp_path / "a").read_text()


@pytest.mark.parametrize(
    ("game", "error", "words"),
    [
        ("resigns", Resign, None),
        ("raises", BotError, "raised KeyError"),
        ("dies", BotError, "code 7"),
    ],
)
def test_a_copy_passes_on_a_resignation_a_traceback_and_its_own_death(pool, game, error, words):
    with pytest.raises(error, match=words):
        start_and_choose(pool, game)
