"""Telling whether two workers give a bot the same programs, libraries and limits."""

from collections.abc import Iterable
from pathlib import Path

from hanamikoji_runner.marking.reuse_keys import of_python, of_shared_folders
from hanamikoji_runner.program_files import hash_of
from hanamikoji_runner.submission.terms import Terms

# These change when a system package is installed or removed.
_SYSTEM = Path("/usr/bin"), Path("/etc/ld.so.cache")


def setup_of(
    terms: Terms, shared: Iterable[Path], private: Iterable[Path], load_seconds: float
) -> str:
    """A hash. It errs towards a difference, after which no bot is blamed for not starting."""
    assert terms.visible
    files = of_shared_folders([*_SYSTEM, *shared], private)
    return hash_of(of_python(), files, terms.visible.variables, terms.limits, load_seconds)
