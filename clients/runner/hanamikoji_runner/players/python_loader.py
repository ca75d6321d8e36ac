"""Loading a house bot or an author's Python file into this process."""

# ruff: noqa: PTH122, PTH123 (pathlib is slow to import)

import ast
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import NoReturn

from hanamikoji.game.actions import Action
from hanamikoji_client.bot import Bot, as_bot, take_over_play
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import Fault
from hanamikoji_client.faults import crash
from hanamikoji_client.notices import GameStarted

_SDK = "hanamikoji_client"


class _PlayCalled(BaseException):
    """Carries the bot that a file passed to `play`. The file's `except Exception` misses it."""


class _SeededBot(Bot):
    """Seeds `random` for each game, so that a game does not depend on the earlier ones."""

    def __init__(self, bot: Bot, seed: str) -> None:
        self._bot = bot
        self._seed = seed

    def on_game_started(self, notice: GameStarted) -> None:
        import random

        number = notice.game_id.rpartition("-")[2]
        random.seed(f"{self._seed!a}/{number}/{notice.seat}")

    def choose(self, decision: Decision) -> Action:
        return self._bot.choose(decision)


def load_bot(command: Sequence[str], is_house_bot: bool, seed: str | None = None) -> Bot:
    """Loads the bot, and permanently sets up this process as `python bot.py` would.

    A file that calls the SDK's `play`, or is given arguments, is run as a script. Any other file is
    imported. Raises Fault.
    """
    file, *arguments = command
    if is_house_bot:
        bot = _bot_in(import_module(f"{_SDK}.bots.{file}"), file)
        return bot if seed is None or file == "human" else _SeededBot(bot, seed)
    sys.argv = [file] if arguments == ["--"] else [file, *arguments]
    loading, path, doing = take_over_play.set(_stop_at_play), os.path.realpath(file), "loading"
    try:
        tree = _syntax_tree(path)
        if is_script := bool(arguments) or _calls_play(tree):
            doing = "running as a script"
        return _bot_in(_run_file(path, tree, is_script), file)
    except _PlayCalled as called:
        return as_bot(called.args[0])
    except Fault:
        raise
    except SystemExit as error:  # argparse exits like this after it has printed its message.
        raise Fault(f"{file} called exit({error.code!r}) while it was {doing}") from None
    except Exception as error:
        raise crash(error, f"while {file} was {doing}") from error
    finally:
        take_over_play.reset(loading)


def _stop_at_play(bot: Bot) -> NoReturn:
    raise _PlayCalled(bot)


def _run_file(path: str, tree: ast.Module, is_script: bool) -> ModuleType:
    folder, name = os.path.split(os.path.splitext(path)[0])
    name = name.replace(".", "_")
    if name in sys.modules or name in sys.stdlib_module_names or PathFinder.find_spec(name):
        # A file called random.py must not take the place of the module of that name.
        name += "_"
        sys.path.append(folder)
    else:
        sys.path.insert(0, folder)
    if is_script:
        name = "__main__"
    # Also register it as __main__. A pickle that the script has written looks for its classes
    # there.
    module = sys.modules[name] = sys.modules["__main__"] = ModuleType(name)
    module.__file__ = path
    # Not from a cached .pyc, which can hide an edit that was made within the same second.
    exec(compile(tree, path, "exec", dont_inherit=True), module.__dict__)
    return module


def _syntax_tree(path: str) -> ast.Module:
    with open(path, "rb") as file:
        source = file.read()
    with suppress(SyntaxError, ValueError):
        return _parsed(source, path)
    from hanamikoji.textfiles import decoded

    return _parsed(decoded(source), path)  # It may be in an encoding that Python does not read.


def _parsed(source: bytes | str, path: str) -> ast.Module:
    """`ast.parse` would put its own file in the traceback of a syntax error."""
    tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    return tree


def _calls_play(tree: ast.Module) -> bool:
    nodes = list(ast.walk(tree))
    spellings = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            ours = [each for each in node.names if each.name.partition(".")[0] == _SDK]
            spellings |= {f"{each.asname or _SDK}.play" for each in ours}
        elif isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == _SDK:
            spellings |= {
                each.asname or "play" for each in node.names if each.name in ("play", "*")
            }
    spellings -= {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    return any(_spelling(node) in spellings for node in nodes)


def _spelling(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_spelling(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _bot_in(module: ModuleType, label: str) -> Bot:
    choose = getattr(module, "choose", None)
    home = sys.modules.get(getattr(choose, "__module__", ""), module)
    is_imported = home is not module and vars(home).get("choose") is choose
    if callable(choose) and not is_imported:
        return as_bot(choose)
    import inspect

    classes = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Bot) and not inspect.isabstract(value)
    }
    own = {each for each in classes if each.__module__ == module.__name__}
    if callable(choose) and not own:  # A class in the file wins over an imported function.
        return as_bot(choose)
    own = own or classes
    last = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
    if len(last) > 1:
        names = " and ".join(sorted(each.__name__ for each in last))
        raise Fault(f"{label} has several bots, {names}: pass one of them to play()")
    if not last:
        raise Fault(
            f"{label} has no bot: define a function choose(decision), "
            "or a subclass of hanamikoji_client.Bot with a method choose(self, decision); "
            f'if it reads standard input, run it as "exec:python {label}"'
        )
    try:
        inspect.signature(last[0]).bind()
    except TypeError:
        name = last[0].__name__
        raise Fault(f"{name} in {label} needs arguments: make one, and pass it to play()") from None
    return last[0]()
