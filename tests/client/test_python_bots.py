import os
import sys

import pytest

from hanamikoji_cli.runner.children import Children
from hanamikoji_cli.runner.loading import load_bot
from hanamikoji_cli.runner.python_bots import load_python_bot
from hanamikoji_cli.runner.spec import BotSpecError, Kind, parse_spec
from hanamikoji_cli.runner.workers import SpreadBot
from hanamikoji_client import GameOver, GameStarted, Resign, Side
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import checked_choice
from tests.client.programs import written
from tests.client.scripted import offline_decision

LAST = "def choose(decision):\n    return decision.legal_actions[-1]\n"


@pytest.fixture(autouse=True)
def path_is_restored(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])


def choice_of(path):
    with load_bot(str(path)) as bot:
        return checked_choice(bot, offline_decision())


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
    assert choice_of(folder / "bot.py") is offline_decision().legal_actions[-1]


def test_a_file_named_like_a_standard_module_does_not_replace_it(tmp_path):
    source = "import random\ndef choose(d):\n    return random.choice(d.legal_actions)"
    assert choice_of(written(tmp_path, source, "random.py")) in offline_decision().legal_actions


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
    assert choice_of(written(tmp_path, source)) is offline_decision().legal_actions[2]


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
        ("def choose(d) pass", "raised SyntaxError while"),
        ("import no_such_thing", "raised ModuleNotFoundError while"),
        ("async def choose(d): pass", "is async"),
        ("from hanamikoji_client import play; play(print)", "calls play() as it loads"),
        ("def pick(d): pass", "has no bot"),
    ],
)
def test_a_mistake_is_named(tmp_path, source, message):
    assert message in str(fault_of(written(tmp_path, source)))


def test_a_files_name_and_version_come_from_the_file(tmp_path):
    path = written(tmp_path, LAST, "_Émilie (2).py")
    spec = parse_spec(str(path))
    before = spec.version()
    path.write_text(LAST + "# edited")
    assert spec.name == "Émilie -2"
    assert spec.version() != before
    path.write_text(LAST)
    assert spec.version() == before


def test_a_command_is_split_as_by_a_shell_and_named_after_its_script(tmp_path):
    script = written(tmp_path, "", "my bot.py")
    spec = parse_spec(f"exec:'{sys.executable}' '{script}' #1 $HOME")
    assert (spec.kind, spec.name) == (Kind.EXEC, "my bot")
    assert spec.command[1:] == (str(script), "#1", "$HOME")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gredy", "there is no bot 'gredy': did you mean 'greedy'"),
        ("missing.py", "there is no file"),
        (".", "is a folder"),
        ("exec:", "needs a command"),
        ("exec:'open", "cannot split"),
        ("grpc:no-such-program-here", "no such program"),
        ("x" * 5000, "there is no bot"),
    ],
)
def test_a_bot_that_cannot_be_run_is_refused(text, message):
    with pytest.raises(BotSpecError, match=message):
        parse_spec(text)


def test_a_file_named_without_its_suffix_is_suggested(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").touch()
    with pytest.raises(BotSpecError, match=r"did you mean 'mine\.py'"):
        parse_spec("mine")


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
def spread(tmp_path):
    text = str(written(tmp_path, WITNESS))
    with Children() as children:
        yield SpreadBot(children, text, load_python_bot(parse_spec(text)), processes=2, threads=2)


def start_and_choose(bot, game):
    bot.on_game_started(GameStarted(game, "", 0, "rival", "", 1, 10, 50))
    decision = offline_decision()
    decision.game_id = game
    assert bot.choose(decision) is decision.legal_actions[1]


def test_each_game_goes_whole_to_its_own_worker(spread, tmp_path):
    start_and_choose(spread, "a")
    start_and_choose(spread, "b")
    a, b = ((tmp_path / game).read_text().split() for game in "ab")
    assert a == [a[0]] * 2
    assert b == [b[0]] * 2
    assert len({a[0], b[0], str(os.getpid())}) == 3


def test_a_bot_that_proves_quick_plays_in_this_process(spread, tmp_path):
    for number in range(30):
        start_and_choose(spread, f"game{number}")
        spread.on_game_over(GameOver(f"game{number}", Side.ME, "normal"))
    assert (tmp_path / "game29").read_text().split() == [str(os.getpid())] * 2


def test_a_worker_passes_on_a_resignation_a_traceback_and_its_own_death(spread):
    with pytest.raises(Resign):
        start_and_choose(spread, "resigns")
    with pytest.raises(BotError, match="raised KeyError") as caught:
        start_and_choose(spread, "raises")
    assert 'raise KeyError("oops")' in caught.value.details
    with pytest.raises(BotError, match="exited with code 7"):
        start_and_choose(spread, "dies")
