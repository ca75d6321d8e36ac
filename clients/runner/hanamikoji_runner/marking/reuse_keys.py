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
from hanamikoji_runner.program_files import file_hash, files_in, hash_of

_LARGEST_SOURCE_BYTES = 1_000_000
# Python does not report these calls, as it does when a file is opened.
_LOOKS_FOR_FILES = set(b"exists isfile is_file isdir is_dir stat getsize getmtime".split())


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
    """It never matches again if the program may use files that we cannot list."""
    facts: list[object] = [program.kind.name, program.command, program.version]
    facts += [program.confinement.limits, program.confinement.is_on_cpu_time]
    words = _words_in(program.files or ())
    # All of the environment would never match, since each terminal has its own.
    facts.append(sorted(each for each in os.environ.items() if os.fsencode(each[0]) in words))
    if program.kind in (Kind.EXEC, Kind.GRPC):
        installed = shutil.which(Path(program.command[0]).name)
        facts.append(installed and _size_and_time(Path(installed)))
    if program.files is None:
        return hash_of(*facts)
    if program.folder:  # It may read any file there, whether ignored or not.
        return hash_of(*facts, sorted((str(f), file_hash(f)) for f in files_in(program.folder)))
    if program.kind is Kind.PYTHON and _LOOKS_FOR_FILES.isdisjoint(words):
        return hash_of(*facts, Path.cwd())
    return secrets.token_hex()


def _words_in(files: Iterable[Path]) -> set[bytes]:
    sources = (file for file in files if file.stat().st_size < _LARGEST_SOURCE_BYTES)
    return {word for file in sources for word in re.findall(rb"[A-Za-z]\w*", file.read_bytes())}


def _size_and_time(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):  # A link may lead nowhere.
        return (status := file.stat()).st_size, status.st_mtime_ns
    return None
