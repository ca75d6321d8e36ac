"""All that a bot's play may depend on, as one hash. A stored result is used only if it is the same.

What a Python bot reads beyond its own files shows only in play, so the `store` checks that.
"""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hanamikoji_runner.program import Kind, Program
from hanamikoji_runner.versions import file_hash, files_in, hash_of

_LARGEST_SOURCE_BYTES = 1_000_000


def of_python() -> str:
    """Its release, and that of each package. Ours is one, and has the house bots."""
    packages = (each.name for folder in sys.path for each in Path(folder).glob("*.*-info"))
    return hash_of(sys.version, sorted(packages))


def of_shared_folders(shared: Iterable[Path], private: Iterable[Path]) -> str:
    """By their files' sizes and times, since a toolchain is too large to read."""
    hidden, files = {path.resolve() for path in private}, []
    for top in map(Path.resolve, shared):
        files += [top] if top.is_file() else []
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if Path(parent, name) not in hidden]
            files += [path for name in names if (path := Path(parent, name)) not in hidden]
    return hash_of(sorted((str(file), _size_and_time(file)) for file in files))


def of_program(program: Program) -> str:
    """For one that is built. Of a bare command too little is known, so it never matches again."""
    first = program.command[0]
    facts: list[object] = [program.kind.name, program.command, program.version]
    facts.append(program.confinement.limits)
    if program.kind in (Kind.EXEC, Kind.GRPC):
        if not program.folder:
            return secrets.token_hex()
        installed = shutil.which(Path(first).name)
        facts.append(installed and _size_and_time(Path(installed)))
    if program.folder and program.files:  # It may read any file there, whether ignored or not.
        facts.append(sorted((str(file), file_hash(file)) for file in files_in(program.folder)))
    elif program.files:
        facts.append(Path.cwd())
    return hash_of(*facts, _variables_named_in(program.files))


def _variables_named_in(files: Iterable[Path]) -> list[tuple[str, str]]:
    """All of the environment would never match, since each terminal has its own."""
    words: set[bytes] = set()
    for file in files:
        if file.stat().st_size < _LARGEST_SOURCE_BYTES:
            words.update(re.findall(rb"[A-Za-z]\w*", file.read_bytes()))
    return sorted(each for each in os.environ.items() if os.fsencode(each[0]) in words)


def _size_and_time(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):  # A link may lead nowhere.
        return (status := file.stat()).st_size, status.st_mtime_ns
    return None
