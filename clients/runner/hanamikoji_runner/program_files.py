"""A program's files, and its version. The version is a hash of them, so each change is rated."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import file_digest, sha256
from os.path import isfile
from pathlib import Path

from pathspec import GitIgnoreSpec

from hanamikoji.textfiles import read_text
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.program import Kind, Program, is_installed

RUN_DATABASE = "state/run.sqlite"
"""A folder that has this file was written by `run --out`."""

_NEVER_PART_OF_A_BOT = (".*/", "__pycache__/", "*.log", "hanamikoji-downloads/")
# Patterns for the start of each kind of file that our own commands write.
_OUR_OUTPUTS = {
    "game records": rb'id": "[^"]*",\s+"tournament":',
    "a review": rb'games_read":|Scores in [\d,]+ games?, with|The costliest mistake was move '
    rb"|Game \S+, .+ against .+: ",
    "the score of a match": rb'games": \d+,\s+"wins":|.+, drawn [\d,]+, in [\d,]+ game',
    "a page": rb'doctype html>.*"generator" content="hanamikoji"',
}
_OUR_OUTPUT = re.compile(rb"\W*(%s)" % b"|".join(_OUR_OUTPUTS.values()))


def with_version(program: Program) -> Program:
    """Call this after the build, and before the bot can change a file. Raises InputError."""
    if program.kind is Kind.HOUSE:
        return program
    files = {file: file_hash(file) for file in files_of(program)}
    return program._replace(files=files, version=version_of(program, files))


def version_of(program: Program, files: Mapping[Path, str]) -> str:
    """The hash leaves out the bot's location, so moving the bot does not change its version."""
    home = program.folder or Path(program.command[0]).resolve().parent

    def name_of(file: Path) -> str:
        return file.relative_to(home).as_posix() if file.is_relative_to(home) else file.name

    listing = sorted((name_of(file), digest) for file, digest in files.items())
    return hash_of(Path(program.command[0]).name, program.command[1:], listing)[:12]


def version_as_loaded(program: Program, files_read: Iterable[Path]) -> str:
    """The version, including any unlisted files that a Python bot read while it loaded."""
    listed = program.files or {}
    more = {file: file_hash(file) for file in files_read if file not in listed}
    more = {file: digest for file, digest in more.items() if digest}
    return version_of(program, {**listed, **more}) if more else program.version


def files_of(program: Program) -> Iterable[Path]:
    first, *arguments = program.command
    words = arguments if is_installed(first) else program.command
    home = program.folder or Path.cwd()
    paths = (os.path.normpath(home / word.rpartition("=")[2]) for word in words)
    in_command = [Path(each) for each in paths if isfile(each) and not each.endswith(".log")]  # noqa: PTH113
    if not program.folder:
        is_python = program.kind is Kind.PYTHON
        return _with_its_imports(Path(first).resolve()) if is_python else in_command
    not_ignored = files_in(home, [*_ignored_in(home), ".*"])
    if not program.include:
        return [file for file in not_ignored if not _is_our_output(file)]
    named = _patterns([*program.include, "/bot.toml"]).match_file
    included = [file for file in files_in(home, [".*"]) if named(file.relative_to(home))]
    return [*included, *set(in_command).intersection(not_ignored)]


def files_in(folder: Path, ignored: Sequence[str] = ()) -> Iterator[Path]:
    left_out = _patterns([*ignored, *_NEVER_PART_OF_A_BOT]).match_file
    for parent, folders, names in os.walk(folder, followlinks=True):
        within = Path(parent).relative_to(folder)
        # A link to a folder that we are already in would make a loop.
        entered = [(folder / each).resolve() for each in (within, *within.parents)]
        folders[:] = [
            name
            for name in folders
            if not (left_out(f"{within / name}/") or Path(parent, name, RUN_DATABASE).exists())
            for target in [Path(parent, name).resolve()]
            if not any(each.is_relative_to(target) for each in entered)
        ]
        kept = (Path(parent, name) for name in names if not left_out(within / name))
        yield from filter(Path.is_file, kept)


def _ignored_in(folder: Path) -> list[str]:
    try:
        return read_text(file).splitlines() if (file := folder / ".gitignore").is_file() else []
    except ValueError as error:
        raise InputError(str(error)) from None


def _patterns(lines: Sequence[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise InputError(f"a pattern in .gitignore or bot.toml is not valid: {error}") from None


def _is_our_output(file: Path) -> bool:
    with file.open("rb") as opened:
        # PowerShell's ">" writes UTF-16.
        return bool(_OUR_OUTPUT.match(opened.read(400).replace(b"\0", b"")))


def _with_its_imports(script: Path) -> list[Path]:
    """The script, and the modules and packages beside it that it imports anywhere in its code."""
    files = [script]
    for file in files:
        with suppress(SyntaxError, ValueError, RecursionError):  # Loading it will report the error.
            for node in ast.walk(ast.parse(file.read_bytes())):
                names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
                names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
                for top in (script.parent / name.partition(".")[0] for name in names):
                    beside = top.with_suffix(".py"), *top.rglob("*.py")
                    files += [each for each in beside if each.is_file() and each not in files]
    return files


def file_hash(path: Path) -> str:
    """Empty if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def hash_of(*facts: object) -> str:
    return sha256(ascii(facts).encode()).hexdigest()
