"""Telling who has handed in what, from a class's folder or zip."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from hanamikoji_runner.errors import InputError, RunnerError
from hanamikoji_runner.marking.archives import Allowance, ArchiveError, is_clutter, unpack

_MOST_BYTES_OF_A_CLASS = 4_000_000_000
_MOST_FILES_OF_A_CLASS = 200_000

# A folder for each student, or with no folders the same prefix on each file.
_MOODLE = re.compile(r"(?P<who>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)", re.DOTALL)
# Files only: the student, perhaps LATE, the student's id, the file's id, and the file's name.
_CANVAS = re.compile(
    r"(?P<who>.*?)_(?:LATE_|late_)?(?P<id>\d+)_(?:\d+_|(?=(?:text|link)\.html))(?P<file>.+)"
)
# Canvas numbers a file that is handed in again, which would break an import.
_CANVAS_REPEAT = re.compile(r"-\d+(?=\.(?:py|toml|c|cpp|h|go|rs|java|js)$)")
_OF_THE_CLASS = re.compile(r"(?i)(readme|license|index)(\.(txt|md|html))?|.*\.(csv|xlsx)")


@dataclass
class Submission:
    who: str
    """As the platform or the file's name has it. It may not be a valid name."""
    id: str = ""
    """The platform's number for the student, if it gives one."""
    parts: dict[Path, str] = field(default_factory=dict)
    """Each file or folder, with its name within the submission. A folder's is empty."""


def submissions_in(source: Path, scratch: Path, out: Path) -> tuple[list[Submission], list[str]]:
    """All that is handed in, and the names of what is nobody's, such as the folder `out`.

    A zip is unpacked into `scratch`.
    """
    if not source.exists():
        raise InputError(f"there is no {source}: give --submissions a folder or a zip")
    folder, title = source, source.resolve().name
    if not source.is_dir():
        folder, title = scratch, source.stem
        try:
            unpack(source, scratch, Allowance(_MOST_BYTES_OF_A_CLASS, _MOST_FILES_OF_A_CLASS))
        except ArchiveError as error:
            raise RunnerError(str(error)) from None
    passed_over: list[str] = []
    entries = _entries(folder, out, passed_over)
    while len(entries) == 1 and _is_extra_level(entries[0]):
        title = entries[0].name
        entries = _entries(entries[0], out, passed_over)
    if not entries:
        raise RunnerError(f"{source} holds no submissions: it needs a folder or a file for each")
    return _grouped(entries, title), passed_over


def _entries(folder: Path, out: Path, passed_over: list[str]) -> list[Path]:
    entries = []
    for entry in sorted(folder.iterdir()):
        if is_clutter(entry.name):
            continue
        is_of_the_class = _OF_THE_CLASS.fullmatch(entry.name) and not _named_by_platform(entry)
        holds_out = out.is_relative_to(folder.resolve() / entry.name)
        if is_of_the_class or holds_out or entry.name.startswith("."):
            passed_over.append(entry.name)
        else:
            entries.append(entry)
    return entries


def _is_extra_level(entry: Path) -> bool:
    if entry.is_symlink() or not entry.is_dir() or _MOODLE.fullmatch(entry.name):
        return False
    return not any(each.name.lower() in ("bot.py", "bot.toml") for each in entry.iterdir())


def _named_by_platform(entry: Path) -> re.Match[str] | None:
    moodle = _MOODLE.fullmatch(entry.name)
    return moodle if moodle or entry.is_dir() else _CANVAS.fullmatch(entry.name)


def _grouped(entries: list[Path], title: str) -> list[Submission]:
    # GitHub Classroom puts ASSIGNMENT-USER in the folder ASSIGNMENT-submissions.
    assignment = title.removesuffix("submissions") if title.endswith("-submissions") else ""
    found: dict[object, Submission] = {}
    for entry in entries:
        if named := _named_by_platform(entry):
            who, number, file = named["who"], named["id"], named["file"]
            submission = found.setdefault((who, number), Submission(who or number, number))
            plain = _CANVAS_REPEAT.sub("", file) if named.re is _CANVAS else file
            file = file if plain in submission.parts.values() else plain
        else:
            who = (
                entry.name.removeprefix(assignment)
                if entry.is_dir()
                else entry.stem.removesuffix(".tar")
            )
            submission, file = found.setdefault(entry, Submission(who)), entry.name
        is_a_name = file not in ("", ".", "..")
        submission.parts[entry] = "" if entry.is_dir() else file if is_a_name else entry.name
    return list(found.values())
