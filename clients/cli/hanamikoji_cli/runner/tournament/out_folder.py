"""The folder of `run --out`."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import TextIO

from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.runner.tournament.store import Store, open_store
from hanamikoji_cli.terminal.feedback import feedback_text
from hanamikoji_cli.terminal.marks import write_marks
from hanamikoji_cli.terminal.output import note
from hanamikoji_cli.text import some_of

_MARKS, _GAMES, _FEEDBACK, _STATE = "marks.csv", "games.jsonl", "feedback", "state"
_REPORT = "report"
_DEVICE_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


class OutFolder:
    """All but `state/` is written afresh by each run, and the marks only once they are whole."""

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
        earlier = sorted((self.path / _FEEDBACK).glob("*.txt"))
        staying = set(map(self._feedback_file, names))
        if gone := [file.stem for file in earlier if file not in staying]:
            note(f"In the last run, and left out of this one: {some_of(gone)}.")
        (self.path / _MARKS).unlink(missing_ok=True)
        for file in earlier:
            file.unlink()
        return self.games.open("w", encoding="utf-8", buffering=1)

    def write_results(self, document: Document, feedback: Iterable[Document], terms: str) -> None:
        (self.path / _FEEDBACK).mkdir(exist_ok=True)
        for each in feedback:
            text = feedback_text(each, len(document["standings"]), terms)
            self._feedback_file(each["name"]).write_text(text, encoding="utf-8")
        unfinished = self.scratch / _MARKS
        # Excel needs the byte-order mark in order to read UTF-8.
        with unfinished.open("w", encoding="utf-8-sig", newline="") as file:
            write_marks(file, document)
        unfinished.replace(self.path / _MARKS)

    def _feedback_file(self, name: str) -> Path:
        prefix = "_" if _DEVICE_ON_WINDOWS.fullmatch(name) else ""
        return self.path / _FEEDBACK / f"{prefix}{name}.txt"


@contextmanager
def out_folder(path: Path | None) -> Iterator[OutFolder]:
    """With no path, a temporary one."""
    with ExitStack() as stack:
        if path is None:
            path = Path(mkdtemp(prefix="hanamikoji-"))
            stack.callback(remove_folder, path)
        path = path.resolve()
        database = path / _STATE / "run.sqlite"
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file: give --out a folder")
        in_the_way = [name for name in (_MARKS, _GAMES, _FEEDBACK) if (path / name).exists()]
        if in_the_way and not database.exists():
            raise UsageError(f"{path} already has a {in_the_way[0]}: give another --out")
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
