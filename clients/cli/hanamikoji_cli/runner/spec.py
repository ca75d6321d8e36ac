"""What a BOT argument names."""

# Unlike Path's methods, those of `os.path` take a word that is too long for a path.
# ruff: noqa: PTH111, PTH112, PTH113

import os
import re
import shlex
import shutil
import sys
import unicodedata
from difflib import get_close_matches
from enum import Enum, auto
from os.path import expanduser, isdir, isfile
from pathlib import Path
from typing import NamedTuple

from hanamikoji.errors import RefusalError
from hanamikoji.names import MAX_NAME, check_name
from hanamikoji.textfiles import read_toml
from hanamikoji_client.errors import ArenaError

HOUSE_BOTS = ("random", "greedy", "search", "expert")
HUMAN = "human"

_KINDS_OF_BOT = (
    f"{', '.join(HOUSE_BOTS)}, {HUMAN}, a Python file, a folder, exec:COMMAND or grpc:COMMAND"
)

Command = tuple[str, ...]


class BotSpecError(ArenaError):
    """A BOT argument names nothing that can be run."""


class Kind(Enum):
    HOUSE = auto()
    FILE = auto()
    EXEC = auto()
    GRPC = auto()


class BotSpec(NamedTuple):
    kind: Kind
    name: str
    """What to call it in results, and to register it as."""
    command: Command
    """The house bot, Python file or program, and then its arguments."""
    folder: Path | None = None
    """For a bot that was given as a folder. This is its working directory."""
    build: tuple[Command, ...] = ()
    folder_hashes: tuple[tuple[Path, str], ...] = ()
    """Of each file in the folder, after the build and before any copy can change one."""
    seed: str | None = None
    """Fixes a house bot's random choices."""

    @property
    def is_human(self) -> bool:
        return self.kind is Kind.HOUSE and self.command[0] == HUMAN


def parse_spec(text: str) -> BotSpec:
    """Raises BotSpecError unless there is such a bot. Pass the result through `build.built`."""
    name, equals, rest = text.partition("=")
    # An equals sign may also be part of a path, of a command or of an argument.
    first_word = re.sub(r"\s.*", "", text)
    if not equals or re.search(r"[:/\\'\"]", name) or _exists(text) or _exists(first_word):
        return _unnamed_spec(text)
    name = unicodedata.normalize("NFC", name.strip())
    try:
        check_name(name)
    except RefusalError as refusal:
        raise BotSpecError(refusal.message) from None
    return _unnamed_spec(rest.strip())._replace(name=name)


def find_program(word: str, folder: Path | None = None) -> str:
    """The path of the program that a command begins with. Raises BotSpecError."""
    local = str(folder / word) if folder else word
    # On Windows "npm" is npm.cmd and "./bot" is bot.exe. Python 3.11 finds only the first.
    endings = [*os.environ.get("PATHEXT", "").split(";"), ""]
    for each in [word] if Path(word).name == word else [local + ending for ending in endings]:
        if program := shutil.which(each):
            return program
    if isfile(local):
        fix = "make it executable and give its path, as in ./bot, or put its interpreter first"
    else:
        fix = "there is no such program; install it, or give its path"
    raise BotSpecError(f"cannot run {word!r}: {fix}")


def _exists(text: str) -> bool:
    return isfile(text) or isdir(text)


def _unnamed_spec(text: str) -> BotSpec:
    if program := _as_program(text):
        kind, (word, *arguments) = program
        command = (find_program(word), *arguments)
        return BotSpec(kind, _name_of_command(command), command)
    if text.lower() in (*HOUSE_BOTS, HUMAN):
        return BotSpec(Kind.HOUSE, text.lower(), (text.lower(),))
    path, *arguments = _path_and_arguments(text, Path())
    if isdir(path):
        spec = folder_spec(Path(path))
        return spec._replace(command=(*spec.command, *arguments))
    _check_python_file(path)
    return BotSpec(Kind.FILE, _as_name(Path(path).stem), (path, *arguments))


def _as_program(text: str) -> tuple[Kind, Command] | None:
    prefix, colon, rest = text.partition(":")
    if not (colon and prefix.lower() in ("exec", "grpc")):
        return None
    if not rest.strip():
        raise BotSpecError(f"{prefix}: needs a command, as in '{prefix}:node bot.js'")
    return Kind[prefix.upper()], _split(rest)


def _path_and_arguments(text: str, folder: Path) -> Command:
    """All of the text is the path, unless only its first word is one."""
    if len(text.split()) > 1 and not _exists(str(folder / text)):
        first, *arguments = _split(text)
        if _exists(str(folder / expanduser(first))):
            return (expanduser(first), *arguments)
    return (text if _exists(text) else expanduser(text),)


def _check_python_file(text: str) -> None:
    path = Path(text)
    if not isfile(text):
        cause = "there is no file" if path.suffix else "there is no bot"
        raise BotSpecError(f"{cause} {text[:200]!r}: {_fix_for_missing(text)}")
    if path.suffix.lower() != ".py":
        raise BotSpecError(
            f"{text!r} is not a .py file: run a program as exec:COMMAND or grpc:COMMAND"
        )


def _fix_for_missing(text: str) -> str:
    if isfile(f"{text}.py"):
        return f"did you mean '{text}.py'?"
    if close := get_close_matches(text.lower(), (*HOUSE_BOTS, HUMAN), n=1, cutoff=0.8):
        return f"did you mean '{close[0]}'?"
    return f"a BOT is {_KINDS_OF_BOT}"


def folder_spec(folder: Path) -> BotSpec:
    settings = folder / "bot.toml"
    if settings.exists():
        build, run = _read_bot_toml(settings)
    elif (folder / "bot.py").is_file():
        build, run = [], "bot.py"
    else:
        raise BotSpecError(
            f"the folder {str(folder)!r} has no bot.toml and no bot.py: name the bot's file, "
            'or write a bot.toml with a line such as run = "exec:./bot"'
        )
    kind, command = _as_program(run) or (Kind.FILE, _path_and_arguments(run, folder))
    if kind is Kind.FILE and not (
        command[0].lower().endswith(".py") and isfile(folder / command[0])
    ):
        raise BotSpecError(
            f"{settings}: the folder has no Python file {run[:200]!r}: give just the file, as in "
            'run = "bot.py", or run a program as exec:COMMAND or grpc:COMMAND'
        )
    folder = folder.resolve()
    return BotSpec(kind, _as_name(folder.name), command, folder, tuple(map(_split, build)))


def _read_bot_toml(path: Path) -> tuple[list[str], str]:
    """The commands that build the bot, and the BOT that runs it."""
    try:
        settings = read_toml(path)
    except ValueError as error:
        raise BotSpecError(str(error)) from None
    build, run = settings.pop("build", []), settings.pop("run", "bot.py")
    build = [build] if isinstance(build, str) else build
    if settings:
        raise BotSpecError(
            f"{path}: unknown key {min(settings)[:60]!r}: the keys are build and run"
        )
    if not (isinstance(build, list) and all(isinstance(each, str) for each in build)):
        raise BotSpecError(f"{path}: build must be a command in quotes, or a list of them")
    if not isinstance(run, str):
        raise BotSpecError(f'{path}: run must be a BOT in quotes, as in run = "exec:./bot"')
    return [command for command in build if command.strip()], run.strip()


def _split(command: str) -> Command:
    if "\0" in command:
        raise BotSpecError(f"{command[:200]!r} has a null character: remove it")
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""  # There a backslash is part of a path.
    try:
        return tuple(lexer)
    except ValueError as error:
        raise BotSpecError(f"cannot split {command[:200]!r}: {str(error).lower()}") from None


def _name_of_command(command: Command) -> str:
    """The script or the local program that it runs; else, as for `cargo run`, the folder."""
    files = [word for word in command[1:] if re.search(r"\w\.\w+$", word) and isfile(word)]
    if files:
        return _as_name(Path(files[0]).stem)
    program = Path(command[0])
    is_installed = shutil.which(program.name) == command[0]
    return _as_name(Path.cwd().name if is_installed else program.stem)


def _as_name(text: str) -> str:
    allowed = re.sub(r"[^\w. -]+", "-", " ".join(unicodedata.normalize("NFC", text).split()))
    return allowed.lstrip("-_. ")[:MAX_NAME].rstrip("- ") or "bot"
