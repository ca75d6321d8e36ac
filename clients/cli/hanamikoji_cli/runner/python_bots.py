"""Loading a house bot or an author's Python file."""

import codecs
import inspect
import linecache
import sys
from importlib import import_module
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from hanamikoji_cli.runner.spec import BotSpec, Kind
from hanamikoji_client.bot import Bot, as_bot, file_being_loaded
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import crash


def load_python_bot(spec: BotSpec) -> Bot:
    if spec.kind is Kind.HOUSE:
        return _bot_in(import_module(f"hanamikoji_client.bots.{spec.name}"), spec.text)
    loading = file_being_loaded.set(spec.text)
    try:
        return _bot_in(_run_file(Path(spec.text).resolve()), spec.text)
    except BotError:
        raise
    except (Exception, SystemExit) as error:
        raise crash(error, f"while {spec.text} was loading") from error
    finally:
        file_being_loaded.reset(loading)


def _run_file(path: Path) -> ModuleType:
    # As for a script, its own folder comes first, so that it can import the files beside it.
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    # A file called random.py must not take the place of the module of that name.
    name = path.stem
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    # Not imported, since a cached .pyc can hide an edit that was made within the same second.
    exec(compile(_source_of(path), str(path), "exec", dont_inherit=True), module.__dict__)
    return module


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
        raise BotError(f"choose in {label} is async: make it a plain function")
    if callable(choose):
        return as_bot(choose)
    classes = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Bot) and not inspect.isabstract(value)
    }
    own = {each for each in classes if each.__module__ == module.__name__} or classes
    last = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
    if len(last) == 1:
        return last[0]()
    if last:
        names = " and ".join(sorted(each.__name__ for each in last))
        raise BotError(f"{label} has several bots, {names}: keep one in that file")
    raise BotError(
        f"{label} has no bot: define a function choose(decision), "
        "or a subclass of hanamikoji_client.Bot with a method choose(self, decision)"
    )
