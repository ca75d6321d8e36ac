"""`hanamikoji new`: writing a starter bot."""

import shutil
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import hanamikoji_client
from hanamikoji_cli.commands.new_folders import quoted_path, require_empty
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.terminal.output import note, say
from hanamikoji_runner.positions import position_lines


class Starter(NamedTuple):
    folder: str
    """Where a checkout keeps it."""
    file_to_edit: str
    build_tool: str | None = None
    """The program that its bot.toml builds with."""
    toolchain: str | None = None
    """What to install if that is missing."""


STARTERS = {
    "python": Starter("clients/python/starter", "bot.py"),
    "go": Starter("clients/go", "bot.go", "go", "Go"),
    "typescript": Starter("clients/typescript", "src/bot.ts", "npm", "Node.js"),
    "rust": Starter("clients/rust", "src/bot.rs", "cargo", "Rust"),
    "java": Starter("clients/java", "src/main/java/bot/Bot.java", "mvn", "a JDK and Maven"),
    "cpp": Starter("clients/cpp", "src/bot.cpp", "cmake", "CMake, a C++ compiler and gRPC"),
}

_NEXT_STEPS = (
    "hanamikoji check .              # test it",
    "hanamikoji match . greedy       # measure it",
    "hanamikoji play . --name NAME   # play on a server",
)

_SCHEMA_FOR_PLAYING = ("hanamikoji/v1/game.proto", "hanamikoji/v1/play.proto")
_PACKAGE = Path(hanamikoji_client.__file__).parent


def new(language: str, directory: Path, /) -> None:
    """Write a working starter bot, with one function to edit.

    Parameters
    ----------
    language
        One of python, go, typescript, rust, java and cpp (or c++).
    directory
        Where to write it. It must be new or empty.
    """
    name = "cpp" if language.lower() == "c++" else language.lower()
    if name not in STARTERS:
        raise UsageError(
            f"there is no starter for '{language}': choose from {', '.join(STARTERS)}; "
            "any other language can play as an exec: bot"
        )
    require_empty(directory)
    sources, schema = _originals(name)
    _copy(sources, directory, skip=_build_output(sources))
    if name != "python":  # Its SDK has both the protocol and the rules.
        _add_schema(schema, directory)
        lines = (f"{line}\n" for line in position_lines())
        (directory / "positions.txt").write_text("".join(lines), "utf-8", newline="\n")
    _print_next_steps(name, directory)


def _originals(name: str) -> tuple[Path, Path]:
    """The starter and the schema: in the wheel, or else in an editable install's checkout."""
    if (_PACKAGE / "starters").is_dir():
        return _PACKAGE / "starters" / name, _PACKAGE / "proto"
    checkout = _PACKAGE.parents[2]
    return checkout / STARTERS[name].folder, checkout / "proto"


def _add_schema(schema: Path, directory: Path) -> None:
    for file in _SCHEMA_FOR_PLAYING:
        _copy_file(schema / file, directory / "proto" / file)


def _build_output(starter: Path) -> set[str]:
    """A starter's .gitignore holds only patterns for one name, such as `dist/` or `*.jsonl`."""
    return {line.strip("/") for line in (starter / ".gitignore").read_text("utf-8").split()}


def _copy(source: Path, target: Path, skip: set[str]) -> None:
    for file in _files_in(source, skip):
        _copy_file(file, target / file.relative_to(source))


def _copy_file(file: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, copy)  # Contents only: an installed file may be read-only.


def _files_in(folder: Path, skip: set[str]) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not any(fnmatchcase(entry.name, pattern) for pattern in skip):
            yield from _files_in(entry, skip) if entry.is_dir() else [entry]


def _print_next_steps(name: str, directory: Path) -> None:
    starter = STARTERS[name]
    say(f"Wrote a {name} bot. Its choose function is in {directory / starter.file_to_edit}. Next:")
    if directory.resolve() != Path.cwd():
        say(f"  cd {quoted_path(directory)}")
    for step in _NEXT_STEPS:
        say(f"  {step}")
    if starter.build_tool and not shutil.which(starter.build_tool):
        note(f"Install {starter.toolchain} first: '{starter.build_tool}' is not on your PATH.")
