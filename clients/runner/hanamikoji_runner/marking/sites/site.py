"""What a course site's reader is."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hanamikoji_runner.submission.submission import Submission


class Reading(NamedTuple):
    submissions: list[Submission]
    earlier_attempts: Sequence[Path] = ()
    doubt: str = ""
    """Why the download may not be this site's after all, though its names fit."""


class Site(NamedTuple):
    name: str
    """For --from."""
    title: str
    fits: Callable[[Path], object]
    """Whether the site would have written this file or folder."""
    read: Callable[[list[Path]], Reading]
    """Takes those that fit. It may raise InputError."""
