"""Loading a house bot or an author's Python file into this process."""

import ast
import codecs
import inspect
import linecache
import os
import random
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from importlib import import_module
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, NoReturn

from hanamikoji.game.actions import Action
from hanamikoji_cli.runner.files_loaded import noting_files
from hanamikoji_cli.runner.spec import BotSpec, Kind
from hanamikoji_client.bot import Bot, as_bot, take_over_play
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import crash
from hanamikoji_client.notices import GameStarted


class LoadedBot(NamedTuple):
    bot: Bot
    files: Sequence[Path]
    """The author's files that it has read."""
    warning: str = ""


class _PlayCalled(BaseException):
    """Carries the bot that a file has given to `play`, past any `except Exception` of the file."""


class _NoSingleBotError(BotError):
    pass


class _SeededBot(Bot):
    """Each game has chances of its own, whichever copy plays it and whatever that played before."""

    def __init__(self, bot: Bot, seed: str) -> None:
        self._bot = bot
        self._seed = seed

    def on_game_started(self, notice: GameStarted) -> None:
        number = notice.game_id.rpartition("-")[2]
        random.seed(f"{self._seed!a}/{number}/{notice.seat}")

    def choose(self, decision: Decision) -> Action:
        return self._bot.choose(decision)


def load_python_bot(spec: BotSpec) -> LoadedBot:
    """Sets this process up as `python bot.py` would be, for good. Raises BotError."""
    file, *arguments = spec.command
    if spec.kind is Kind.HOUSE:
        bot = _bot_in(import_module(f"hanamikoji_client.bots.{file}"), file)
        if spec.seed is not None and not spec.is_human:
            bot = _SeededBot(bot, spec.seed)
        return LoadedBot(bot, files=[])
    if spec.folder:
        os.chdir(spec.folder)
    sys.argv = [file] if arguments == ["--"] else [file, *arguments]
    path = Path(file).resolve()
    loading = take_over_play.set(_stop_at_play)
    try:
        with noting_files(path, arguments) as files:
            bot, warning = _load_file(path, file, has_arguments=bool(arguments))
    except BotError:
        raise
    except SystemExit as error:  # As argparse does, once it has said what is wrong.
        raise BotError(f"{file} called exit({error.code!r}) while it was loading") from None
    except Exception as error:
        raise crash(error, f"while {file} was loading") from error
    finally:
        take_over_play.reset(loading)
    return LoadedBot(bot, files, warning)


@contextmanager
def in_this_process(spec: BotSpec) -> Iterator[LoadedBot]:
    """Loads the bot, and afterwards puts back what that has changed."""
    before = sys.argv, sys.path[:], sys.modules["__main__"]
    try:
        with chdir(Path.cwd()):
            yield load_python_bot(spec)
    finally:
        sys.argv, sys.path[:], sys.modules["__main__"] = before


def _stop_at_play(bot: Bot) -> NoReturn:
    raise _PlayCalled(bot)


def _load_file(path: Path, label: str, *, has_arguments: bool) -> tuple[Bot, str]:
    """The bot, and a warning if `python bot.py` may play another.

    A main block may train or test the bot, so it is run only where it is asked for or needed.
    """
    source = _source_of(path)
    name = path.stem.replace(".", "_")
    if name in sys.modules or find_spec(name):
        # A file called random.py must not take the place of the module of that name.
        name += "_"
        sys.path.append(str(path.parent))
    else:
        sys.path.insert(0, str(path.parent))
    if has_arguments:
        return _run(source, path, "__main__", label), ""
    calls_play = re.search(r"\bplay\(", source) is not None
    try:
        bot = _run(source, path, name, label)
    except _NoSingleBotError:
        if not calls_play:
            raise
        return _run(source, path, "__main__", label), ""
    just_plays_it = rf"(\w+\.)?play\((choose|{type(bot).__name__}(\(\))?)(, .*)?\)"
    if calls_play and not re.fullmatch(f"({just_plays_it})?", _main_block(source)):
        fix = f'To run it, give the bot as "{label} --".'
        return bot, f"The main block of {label} is skipped. {fix}"
    return bot, ""


def _main_block(source: str) -> str:
    """Without its imports."""
    return "\n".join(
        ast.unparse(statement)
        for block in ast.parse(source).body
        if isinstance(block, ast.If) and "__main__" in ast.unparse(block.test)
        for statement in block.body
        if not isinstance(statement, ast.Import | ast.ImportFrom)
    )


def _run(source: str, path: Path, name: str, label: str) -> Bot:
    # It is also __main__, which is where a pickle that the file has written looks for its classes.
    module = sys.modules[name] = sys.modules["__main__"] = ModuleType(name)
    module.__file__ = str(path)
    try:
        # Not imported, since a cached .pyc can hide an edit that was made within the same second.
        exec(compile(source, str(path), "exec", dont_inherit=True), module.__dict__)
    except _PlayCalled as called:
        return as_bot(called.args[0])
    return _bot_in(module, label)


def _source_of(path: Path) -> str:
    raw = path.read_bytes()
    try:
        if not raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return decode_source(raw)
        source = raw.decode("utf-16")  # What PowerShell's ">" writes.
    except (UnicodeError, SyntaxError):
        raise BotError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    # A traceback could not read these lines from the file.
    linecache.cache[str(path)] = (len(source), None, source.splitlines(keepends=True), str(path))
    return source


def _bot_in(module: ModuleType, label: str) -> Bot:
    choose = getattr(module, "choose", None)
    if inspect.iscoroutinefunction(choose):
        raise _NoSingleBotError(f"choose in {label} is async: make it a plain function")
    if callable(choose):
        return as_bot(choose)
    classes = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Bot) and not inspect.isabstract(value)
    }
    own = {each for each in classes if each.__module__ == module.__name__} or classes
    last = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
    if len(last) > 1:
        names = " and ".join(sorted(each.__name__ for each in last))
        raise _NoSingleBotError(f"{label} has several bots, {names}: pass one of them to play()")
    if not last:
        raise _NoSingleBotError(
            f"{label} has no bot: define a function choose(decision), "
            "or a subclass of hanamikoji_client.Bot with a method choose(self, decision); "
            f'if it reads standard input, run it as "exec:python {label}"'
        )
    try:
        inspect.signature(last[0]).bind()
    except TypeError:
        raise _NoSingleBotError(
            f"{last[0].__name__} in {label} needs arguments: make one, and pass it to play()"
        ) from None
    return last[0]()
