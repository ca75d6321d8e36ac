"""What a BOT argument names."""

# Unlike Path's methods, `isfile` and `isdir` take a word that is too long for a path.
# ruff: noqa: PTH112, PTH113

import re
import shlex
import shutil
import sys
import unicodedata
from difflib import get_close_matches
from enum import Enum, auto
from hashlib import sha256
from os.path import isdir, isfile
from pathlib import Path
from typing import NamedTuple

from hanamikoji_client.errors import ArenaError

HOUSE_BOTS = ("random", "greedy", "search")
HUMAN = "human"

_KINDS_OF_BOT = f"{', '.join(HOUSE_BOTS)}, {HUMAN}, a Python file, exec:COMMAND or grpc:COMMAND"
_LONGEST_NAME = 40


class BotSpecError(ArenaError):
    """A BOT argument names nothing that can be run."""


class Kind(Enum):
    HOUSE = auto()
    FILE = auto()
    EXEC = auto()
    GRPC = auto()


class BotSpec(NamedTuple):
    text: str
    """As it was typed."""
    kind: Kind
    name: str
    """What to register it as, unless its author says otherwise."""
    command: tuple[str, ...] = ()

    @property
    def is_human(self) -> bool:
        return self.kind is Kind.HOUSE and self.name == HUMAN

    def version(self) -> str:
        """A hash of the Python file, so that each edit is rated apart. Otherwise empty."""
        if self.kind is not Kind.FILE:
            return ""
        return sha256(Path(self.text).read_bytes()).hexdigest()[:12]


def parse_spec(text: str) -> BotSpec:
    """Raises BotSpecError unless there is such a bot to run."""
    prefix, colon, rest = text.partition(":")
    if colon and prefix.lower() in ("exec", "grpc"):
        command = _split(prefix.lower(), rest)
        return BotSpec(text, Kind[prefix.upper()], _name_of_command(command), command)
    if text.lower() in (*HOUSE_BOTS, HUMAN):
        return BotSpec(text, Kind.HOUSE, text.lower())
    path = Path(text)
    if not isfile(text):
        if isdir(text):
            example = path / "bot.py"
            raise BotSpecError(f"{text!r} is a folder: name the bot's file, such as {example}")
        cause = "there is no file" if path.suffix else "there is no bot"
        raise BotSpecError(f"{cause} {text[:200]!r}: {_fix_for_missing(text)}")
    if path.suffix.lower() != ".py":
        raise BotSpecError(
            f"{text!r} is not a .py file: run a program as exec:COMMAND or grpc:COMMAND"
        )
    return BotSpec(text, Kind.FILE, _as_name(path.stem))


def _fix_for_missing(text: str) -> str:
    if isfile(f"{text}.py"):
        return f"did you mean '{text}.py'?"
    if close := get_close_matches(text.lower(), (*HOUSE_BOTS, HUMAN), n=1, cutoff=0.8):
        return f"did you mean '{close[0]}'?"
    return f"a BOT is {_KINDS_OF_BOT}"


def _split(prefix: str, command: str) -> tuple[str, ...]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""  # There a backslash parts folders.
    try:
        words = list(lexer)
    except ValueError as error:
        raise BotSpecError(f"cannot split the command {command!r}: {str(error).lower()}") from None
    if not words:
        raise BotSpecError(f"{prefix}: needs a command, as in '{prefix}:node bot.js'")
    # This also finds npm.cmd for "npm" on Windows, which starting it by name would not.
    program = shutil.which(words[0])
    if program is None:
        if isfile(words[0]):
            fix = "make it executable and give its path, as in ./bot, or put its interpreter first"
        else:
            fix = "there is no such program; install it, or give its path"
        raise BotSpecError(f"cannot run {words[0]!r}: {fix}")
    return (program, *words[1:])


def _name_of_command(command: tuple[str, ...]) -> str:
    """The script or the local program that it runs; else, as for `cargo run`, the folder."""
    files = [word for word in command[1:] if re.search(r"\w\.\w+$", word) and isfile(word)]
    if files:
        return _as_name(Path(files[0]).stem)
    program = Path(command[0])
    is_installed = shutil.which(program.name) == command[0]
    return _as_name(Path.cwd().name if is_installed else program.stem)


def _as_name(text: str) -> str:
    allowed = re.sub(r"[^\w. -]+", "-", " ".join(unicodedata.normalize("NFC", text).split()))
    return allowed.lstrip("-_. ")[:_LONGEST_NAME].rstrip("- ") or "bot"
