"""The starter bots, and where their files are."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import hanamikoji_client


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

_PACKAGE = Path(hanamikoji_client.__file__).parent


def schema_folder() -> Path:
    return (_checkout() or _PACKAGE) / "proto"


def starter_files(name: str) -> dict[str, Path]:
    """By their paths in the starter, and without what its build has written."""
    checkout = _checkout()
    folder = checkout / STARTERS[name].folder if checkout else _PACKAGE / "starters" / name
    # A starter's .gitignore holds only patterns for one name, such as `dist/` or `*.jsonl`.
    ignored = {line.strip("/") for line in (folder / ".gitignore").read_text("utf-8").split()}
    return {file.relative_to(folder).as_posix(): file for file in files_in(folder, ignored)}


def files_in(folder: Path, ignored: set[str]) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not any(fnmatchcase(entry.name, pattern) for pattern in ignored):
            yield from files_in(entry, ignored) if entry.is_dir() else [entry]


def _checkout() -> Path | None:
    """For an editable install. A wheel has the starters and the schema in its package."""
    return None if (_PACKAGE / "starters").is_dir() else _PACKAGE.parents[2]
