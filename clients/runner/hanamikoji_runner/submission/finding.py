"""Finding the bot among the files that somebody has handed in."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from hanamikoji.phrases import counted, some_of
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.program import ARCHIVE_ENDING, Kind, Program, program_in
from hanamikoji_runner.program_files import file_hash, files_in, files_of, version_of
from hanamikoji_runner.submission.archives import (
    Allowance,
    ArchiveError,
    copy_files,
    errors_by_owner,
    unpack,
)
from hanamikoji_runner.submission.submission import Submission

MOST_BYTES = 200_000_000
MOST_FILES = 20_000
_MOST_ZIPS_DEEP = 3
_LIBRARY_FOLDERS = {"node_modules", "site-packages", "vendor"}
_DEFINES_A_BOT = re.compile(rb"\bdef choose\(")


class FoundBot(NamedTuple):
    program: Program
    """Its folder is relative to the submission's. Its version is a hash of `files`."""
    main: str
    files: list[str]
    """Their paths within the submission."""
    left_out: list[str]
    """The names of the links and of the tools' folders that were not copied."""
    not_its_own: list[str]
    """The files that were removed before the build, because of `include` or .gitignore."""

    def __str__(self) -> str:
        return f"{self.main} ({counted(len(self.files), 'file')})" + _without(
            self.left_out + self.not_its_own
        )


def find_bot(submission: Submission, folder: Path) -> FoundBot:
    """Copies the submission into a new folder, and finds its bot there.

    Raises InputError if the submission is at fault, and RunnerError if the machine is.
    """
    allowance = Allowance(MOST_BYTES, MOST_FILES)
    try:
        with errors_by_owner(f"copy {some_of([each.name for each in submission.parts], 2)}"):
            _gather(submission, folder, allowance)
            main = _main_file(folder)
            program = _program_of(main)
            not_its_own = _remove_other_files(program) if program.build else []
    except (ArchiveError, InputError) as error:
        cause = str(error).replace(f"{folder}{os.sep}", "")
        raise InputError(cause + _without(allowance.left_out)) from None
    hashes = {file: file_hash(file) for file in _all_files(folder)}
    version = version_of(program._replace(folder=folder), hashes)

    def within(file: Path) -> str:
        return file.relative_to(folder).as_posix()

    return FoundBot(
        program._replace(folder=main.parent.relative_to(folder), version=version),
        within(main),
        [within(file) for file in hashes],
        allowance.left_out,
        [within(file) for file in not_its_own],
    )


def holds_a_bot(path: Path) -> bool:
    """Whether a file or a folder may be a submission of its own."""
    files = _all_files(path) if path.is_dir() else [path] if path.is_file() else []
    return any(
        _is_named_as_a_bot(file) or ARCHIVE_ENDING.search(file.name) or _defines_a_bot(file)
        for file in files
    )


def _without(left_out: list[str]) -> str:
    return f"; left out: {some_of(left_out, 3)}" if left_out else ""


def _gather(submission: Submission, folder: Path, allowance: Allowance) -> None:
    """Copies the parts, and unpacks nested archives until a bot is found."""
    folder.mkdir(parents=True)
    for source, name in submission.parts.items():
        is_archive = ARCHIVE_ENDING.search(name) and source.is_file() and not source.is_symlink()
        # So the archive's name does not affect the version.
        if is_archive and len(submission.parts) == 1:
            unpack(source, folder, allowance)
        else:
            copy_files(source, folder / name, allowance)
    for source, name in submission.second_names.items():
        copy_files(source, folder / name, allowance)
    errors = []
    for _ in range(_MOST_ZIPS_DEEP):
        archives = [file for file in _all_files(folder) if ARCHIVE_ENDING.search(file.name)]
        for file in [] if _candidates(folder) else archives:
            # make cannot take a space in its folder's path.
            target = file.with_name(re.sub(r"[^\w-]", "_", file.name))
            while target.exists():
                target = target.with_name(f"{target.name}_")
            try:
                unpack(file, target, allowance)
            except ArchiveError as error:
                errors.append(error)
                allowance.left_out.append(file.name)
                shutil.rmtree(target, ignore_errors=True)
            file.unlink()
    if errors and not _candidates(folder):
        raise errors[0]


def _remove_other_files(program: Program) -> list[Path]:
    """Removes the output of the author's own build, so that it cannot affect ours.

    Hidden settings are kept. So are libraries, because the build cannot download them.
    """
    assert program.folder
    own = {*files_of(program), program.folder / "bot.toml"}
    others = sorted(set(files_in(program.folder, [".*", *_LIBRARY_FOLDERS])) - own)
    for file in others:
        file.unlink()
    return others


def _main_file(folder: Path) -> Path:
    files = _all_files(folder)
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
        for file in _all_files(folder)
        if _LIBRARY_FOLDERS.isdisjoint(file.relative_to(folder).parts)
    ]
    if named := _topmost(list(filter(_is_named_as_a_bot, files))):
        return _with_suffix(".toml", named) or named
    return _topmost(list(filter(_defines_a_bot, files)))


def _is_named_as_a_bot(file: Path) -> bool:
    return file.name.lower() in ("bot.toml", "bot.py")


def _defines_a_bot(file: Path) -> bool:
    return file.suffix.lower() == ".py" and bool(_DEFINES_A_BOT.search(file.read_bytes()))


def _program_of(main: Path) -> Program:
    if main.suffix.lower() == ".py":
        return Program(Kind.PYTHON, "", (main.name,))
    main.rename(main.with_name("bot.toml"))
    return program_in(main.parent)


def _all_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _with_suffix(suffix: str, files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() == suffix]


def _topmost(files: list[Path]) -> list[Path]:
    depth = min((len(file.parts) for file in files), default=0)
    return [file for file in files if len(file.parts) == depth]
