"""Finding the bot among the files that somebody has handed in."""

import os
import re
from pathlib import Path

from hanamikoji.phrases import counted, some_of
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.marking.archives import (
    TAR_ENDING,
    Allowance,
    ArchiveError,
    copy_files,
    unpack,
)
from hanamikoji_runner.marking.submissions import Submission
from hanamikoji_runner.program import Kind, Program, program_in
from hanamikoji_runner.program_files import file_hash, version_of

_MOST_BYTES = 200_000_000
_MOST_FILES = 20_000
_MOST_ZIPS_DEEP = 3
_LIBRARY_FOLDERS = {"node_modules", "site-packages", "vendor"}
_DEFINES_A_BOT = re.compile(rb"\bdef choose\(")


def find_bot(submission: Submission, folder: Path) -> tuple[Program, str]:
    """Copies it into the folder, which is new, and says what was found. Raises InputError.

    The program's folder is relative to that one, and its version is a hash of all the files.
    """
    links = ""
    try:
        if left_out := _gather(submission, folder):
            links = f"; links are left out: {some_of(left_out, 3)}"
        main = _main_file(folder)
        program = _program_of(main)
    except (ArchiveError, InputError) as error:
        raise InputError(str(error).replace(f"{folder}{os.sep}", "") + links) from None
    except OSError as error:
        name = Path(error.filename or folder).name
        raise InputError(f"cannot copy {name}: {error.strerror}") from None
    files = _files_in(folder)
    hashes = {file: file_hash(file) for file in files}
    version = version_of(program._replace(folder=folder), hashes)
    found = f"{main.relative_to(folder).as_posix()} ({counted(len(files), 'file')}){links}"
    return program._replace(folder=main.parent.relative_to(folder), version=version), found


def _gather(submission: Submission, folder: Path) -> list[str]:
    """Opens archives until a bot shows. Gives the names of the links that are left out."""
    allowance, left_out = Allowance(_MOST_BYTES, _MOST_FILES), []
    folder.mkdir(parents=True)
    for source, name in submission.parts.items():
        left_out += copy_files(source, folder / name, allowance)
    for _ in range(_MOST_ZIPS_DEEP):
        if _candidates(folder):
            break
        for file in _files_in(folder):
            if file.suffix.lower() == ".zip" or TAR_ENDING.search(file.name):
                unpack(file, file.with_suffix(""), allowance)
                file.unlink()
    return left_out


def _main_file(folder: Path) -> Path:
    files = _files_in(folder)
    candidates = _candidates(folder) or _with_suffix(".py", files)
    if len(candidates) == 1:
        return candidates[0]
    if not files:
        raise InputError("it is empty")
    names = some_of([file.relative_to(folder).as_posix() for file in candidates or files], 4)
    if candidates:
        raise InputError(f"there are several, {names}: hand in one bot.py, or one bot.toml")
    raise InputError(f"it has only {names}: hand in a bot.py or a bot.toml, or a zip with one")


def _candidates(folder: Path) -> list[Path]:
    """The topmost bot.toml or bot.py; or else the topmost Python files that define `choose`."""
    files = [
        file
        for file in _files_in(folder)
        if _LIBRARY_FOLDERS.isdisjoint(file.relative_to(folder).parts)
    ]
    named = _topmost([file for file in files if file.name.lower() in ("bot.toml", "bot.py")])
    if named:
        return _with_suffix(".toml", named) or named
    python = _with_suffix(".py", files)
    return _topmost([file for file in python if _DEFINES_A_BOT.search(file.read_bytes())])


def _program_of(main: Path) -> Program:
    if main.suffix.lower() == ".py":
        return Program(Kind.PYTHON, "", (main.name,))
    main.rename(main.with_name("bot.toml"))
    return program_in(main.parent)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _with_suffix(suffix: str, files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() == suffix]


def _topmost(files: list[Path]) -> list[Path]:
    depth = min((len(file.parts) for file in files), default=0)
    return [file for file in files if len(file.parts) == depth]
