"""The folder of `run --out`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.runner.tournament.store import Store, open_store
from hanamikoji_cli.terminal.feedback import feedback_text
from hanamikoji_cli.terminal.marks import write_marks

_MARKS, _GAMES, _FEEDBACK, _STATE = "marks.csv", "games.jsonl", "feedback", "state"
_DEVICE_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


class OutFolder:
    """All but `state/` is written afresh by each run, and the marks last of all."""

    def __init__(self, path: Path, store: Store) -> None:
        self.path = path
        self.store = store
        self.builds = path / _STATE / "builds"
        """Each submission runs from a copy here, which a later run need not build again."""
        self.scratch = path / _STATE / "scratch"

    def open_games(self) -> TextIO:
        """Also takes away the last run's marks and feedback, which would not match the games."""
        (self.path / _MARKS).unlink(missing_ok=True)
        for file in (self.path / _FEEDBACK).glob("*.txt"):
            file.unlink()
        return (self.path / _GAMES).open("w", encoding="utf-8", buffering=1)

    def write_results(self, document: Document, feedback: Iterable[Document], terms: str) -> None:
        (self.path / _FEEDBACK).mkdir(exist_ok=True)
        for each in feedback:
            name = each["name"]
            name = f"_{name}" if _DEVICE_ON_WINDOWS.fullmatch(name) else name
            text = feedback_text(each, len(document["standings"]), terms)
            (self.path / _FEEDBACK / f"{name}.txt").write_text(text, encoding="utf-8")
        unfinished = self.scratch / _MARKS
        # Excel needs the byte-order mark in order to read UTF-8.
        with unfinished.open("w", encoding="utf-8-sig", newline="") as file:
            write_marks(file, document)
        unfinished.replace(self.path / _MARKS)


@contextmanager
def out_folder(path: Path | None) -> Iterator[OutFolder]:
    """With no path, a temporary one."""
    with ExitStack() as stack:
        path = path or Path(stack.enter_context(TemporaryDirectory(prefix="hanamikoji-")))
        path = path.resolve()
        database = path / _STATE / "run.sqlite"
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file: give --out a folder")
        in_the_way = [name for name in (_MARKS, _GAMES, _FEEDBACK) if (path / name).exists()]
        if in_the_way and not database.exists():
            raise UsageError(f"{path} already has a {in_the_way[0]}: give another --out")
        database.parent.mkdir(parents=True, exist_ok=True)
        folder = OutFolder(path, stack.enter_context(open_store(database)))
        remove_folder(folder.scratch)  # A run that was killed has left it.
        folder.scratch.mkdir()
        stack.callback(remove_folder, folder.scratch)
        yield folder


def remove_folder(folder: Path) -> None:
    """A build may have left read-only folders, which TemporaryDirectory knows how to remove."""
    if folder.exists():
        with TemporaryDirectory(dir=folder.parent) as doomed:
            folder.rename(Path(doomed, folder.name))
