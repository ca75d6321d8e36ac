"""The one rule for a file that a command writes: it replaces only an earlier output of its kind."""

from collections.abc import Callable
from pathlib import Path

from hanamikoji_cli.errors import UsageError


def check_replaceable(path: Path, kind: str, is_of_that_kind: Callable[[Path], bool]) -> None:
    """Call it before any work. An empty file, as from mktemp, holds nothing to lose."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder: give the name of a file")
    if path.is_file() and path.stat().st_size and not is_of_that_kind(path):
        raise UsageError(
            f"{path} is not {kind}, so it will not be replaced: move it, or give another name"
        )
