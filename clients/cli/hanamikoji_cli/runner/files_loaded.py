"""Finding out which of its author's files a Python bot reads as it loads."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev")
_NOT_FOR_READING = os.O_WRONLY | os.O_CREAT


@contextmanager
def noting_files(script: Path, arguments: list[str]) -> Iterator[list[Path]]:
    """Gives a list, which is filled when the block ends."""
    opened: list[Path] = []
    written: set[Path] = set()
    is_loading = True

    def note(event: str, details: tuple[Any, ...]) -> None:
        if is_loading and event == "open" and not isinstance(details[0], int):
            path = Path(os.fsdecode(details[0])).absolute()
            (written.add if details[2] & _NOT_FOR_READING else opened.append)(path)

    modules_before, path_before = set(sys.modules), set(sys.path)
    own_folders = [Path.cwd(), script.parent]
    named = [Path(word.rpartition("=")[2]).absolute() for word in arguments]
    files: list[Path] = []
    sys.addaudithook(note)  # Python has no way to take it away again.
    try:
        yield files
    finally:
        is_loading = False

    # A module may have been read from its .pyc, so ask each one for its source.
    new_modules = [
        module for name, module in sys.modules.copy().items() if name not in modules_before
    ]
    sources = [getattr(module, "__dict__", {}).get("__file__") for module in new_modules]
    opened += [Path(source) for source in sources if isinstance(source, str)]
    own_folders += [*named, *(Path(entry) for entry in set(sys.path) - path_before)]
    own = {folder.resolve() for folder in own_folders}
    installed = {Path(folder).resolve() for folder in (*path_before, *_SYSTEM_FOLDERS, sys.prefix)}
    read = {path.resolve() for path in set(opened) - written}
    files += sorted(path for path in read if _is_authors(path, own, installed) and path.is_file())


def _is_authors(path: Path, own: set[Path], installed: set[Path]) -> bool:
    """The nearest folder decides, since Python or this project may be installed beside the bot."""
    for place in (path, *path.parents):
        if place in own:
            return True
        if place in installed or place.name.startswith(".") or place.name == "__pycache__":
            return False
    return False
