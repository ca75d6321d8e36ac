"""The folder of `run --out`."""

import logging
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from os.path import lexists
from pathlib import Path
from tempfile import mkdtemp
from typing import TextIO

from hanamikoji.phrases import some_of
from hanamikoji_client.record_files import holds_only_games_of
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.marking.settings import TOURNAMENT
from hanamikoji_runner.marking.store import Store, open_store
from hanamikoji_runner.program_files import RUN_DATABASE, file_hash

log = logging.getLogger("hanamikoji_runner")

_MARKS, _GAMES, _FEEDBACK, _STATE = "marks.csv", "games.jsonl", "feedback", "state"
_REPORT = "report"
_DEVICE_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


class OutFolder:
    """A run replaces only the files that are still as a run wrote them."""

    def __init__(self, path: Path, store: Store) -> None:
        self.path = path
        self.store = store
        self.games = path / _GAMES
        self.report = path / _REPORT
        self.builds = path / _STATE / "builds"
        """Each submission runs from a copy here, which a later run need not build again."""
        self.scratch = path / _STATE / "scratch"

    def open_games(self, names: Iterable[str]) -> TextIO:
        """Also takes away the last run's marks and feedback, which would not match the games."""
        staying, gone = {_MARKS, *map(_feedback_file, names)}, []
        for file, written in self.store.written().items():
            if file_hash(self.path / file) == written:
                (self.path / file).unlink()
                gone += [] if file in staying else [Path(file).stem]
        if gone:
            log.info(f"In the last run, and left out of this one: {some_of(sorted(gone))}.")
        if self.games.exists() and not holds_only_games_of(TOURNAMENT, self.games):
            self._keep([_GAMES])
        return self.games.open("w", encoding="utf-8", buffering=1)

    def write_results(self, marks: str, feedback: Iterable[tuple[str, str]]) -> None:
        """Takes the text of marks.csv, and each entrant's name with its feedback."""
        for folder in (self.path, self.scratch):
            (folder / _FEEDBACK).mkdir(exist_ok=True)
        files = []
        for name, text in feedback:
            files.append(_feedback_file(name))
            (self.scratch / files[-1]).write_text(text, encoding="utf-8")
        # Excel needs the byte-order mark in order to read UTF-8.
        (self.scratch / _MARKS).write_bytes(marks.encode("utf-8-sig"))
        self._publish([*files, _MARKS])  # The marks last, since they show that the run is complete.

    def _publish(self, files: list[str]) -> None:
        """An edited file stays if the run has nothing new for it, and else gets another name."""
        written, hashes = self.store.written(), {f: file_hash(self.scratch / f) for f in files}
        edited = [
            f for f in files if lexists(self.path / f) and file_hash(self.path / f) != hashes[f]
        ]
        if staying := [file for file in edited if hashes[file] == written.get(file)]:
            log.info(f"Left with your edits, since the results are the same: {some_of(staying)}.")
        self._keep([file for file in edited if file not in staying])
        for file in files:
            if file not in staying:
                (self.scratch / file).replace(self.path / file)
        self.store.add_written(hashes)

    def _keep(self, files: list[str]) -> None:
        paths = (self.path / file for file in files)
        if kept := [path.rename(_free_name(path)).name for path in paths]:
            log.info(f"Files that may have your edits are now named: {some_of(kept)}.")


def _feedback_file(name: str) -> str:
    prefix = "_" if _DEVICE_ON_WINDOWS.fullmatch(name) else ""
    return f"{_FEEDBACK}/{prefix}{name}.txt"


def _free_name(path: Path) -> Path:
    """No entrant's name has brackets."""
    names = (path.with_stem(f"{path.stem} (kept {number})") for number in count(1))
    return next(name for name in names if not lexists(name))


@contextmanager
def out_folder(path: Path | None) -> Iterator[OutFolder]:
    """With no path, a temporary one."""
    with ExitStack() as stack:
        if path is None:
            path = Path(mkdtemp(prefix="hanamikoji-"))
            stack.callback(remove_folder, path)
        path = path.resolve()
        database = path / RUN_DATABASE
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file: give --out a folder")
        in_the_way = [name for name in (_MARKS, _GAMES, _FEEDBACK) if (path / name).exists()]
        in_the_way += [_STATE] if any((path / _STATE).glob("*")) else []
        if in_the_way and not database.exists():
            raise InputError(f"{path} already has a {in_the_way[0]}: give another --out")
        # It has the seed, and programs that others have built.
        database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = OutFolder(path, stack.enter_context(open_store(database)))
        remove_folder(folder.scratch)  # A run that was killed has left it.
        folder.scratch.mkdir()
        stack.callback(remove_folder, folder.scratch)
        yield folder


def remove_folder(folder: Path) -> None:
    if not folder.exists():
        return
    if sys.platform == "win32":
        shutil.rmtree(folder)
    else:
        # A build may have left folders that are read-only, or too deep for Python to walk.
        script = 'command -p chmod -R u+rwx "$0"; command -p rm -rf "$0"'
        subprocess.run(["/bin/sh", "-c", script, folder.absolute()])
