"""The builds that a worker's slots share. The files of each are named by its zip's hash."""

import os
import pickle
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from filelock import FileLock, Timeout

from hanamikoji.v1.workers_pb2 import Code
from hanamikoji_runner.errors import RunnerError
from hanamikoji_runner.processes.children import Children
from hanamikoji_runner.submission.single import Built, build_submission
from hanamikoji_runner.submission.submission import Submission
from hanamikoji_runner.submission.terms import Terms

MOST_BYTES = 10_000_000_000
# Also so that the code of an erased bot does not stay.
SECONDS_KEPT_UNUSED = 86_400
_SECONDS_BETWEEN_LOOKS = 0.1
_IN_USE = "in-use.lock"


class Cache(NamedTuple):
    folder: Path
    terms: Terms
    setup: str

    def built(self, code: Code, parts: Iterable[bytes], children: Children) -> Built:
        """It reads `parts` only if it must build. Raises Fault, RunnerError or OSError."""
        note, archive = self._file(code, ".built"), self._file(code, ".tar")
        with _locked(self._file(code, ".lock"), children):
            if note.exists():
                os.utime(archive)
                built: Built = pickle.loads(note.read_bytes())  # We have written it, not a bot.
            else:
                try:
                    built = self._build(code, parts, archive, children)
                    note.write_bytes(pickle.dumps(built))
                except BaseException:
                    _remove(archive)
                    raise
        return built._replace(program=built.program._replace(name=code.bot, version=code.version))

    def is_proven(self, code: Code) -> bool:
        """Whether it has ever answered on this worker, or has passed its trial on one like it."""
        return code.setup == self.setup or self._file(code, ".played").exists()

    def note_played(self, code: Code) -> None:
        with suppress(OSError):  # A full disk is no reason to stop a game.
            self._file(code, ".played").touch()

    def trim(self) -> None:
        """Removes the builds that have gone unused the longest."""
        found = []
        for archive in self.folder.glob("*.tar"):
            with suppress(FileNotFoundError):
                found.append((archive.stat(), archive))
        total = 0
        for status, archive in sorted(found, key=lambda each: -each[0].st_mtime):
            total += status.st_size
            if total > MOST_BYTES or time.time() - status.st_mtime > SECONDS_KEPT_UNUSED:
                with suppress(Timeout), FileLock(archive.with_suffix(".lock"), timeout=0):
                    _remove(archive)

    def _build(
        self, code: Code, parts: Iterable[bytes], archive: Path, children: Children
    ) -> Built:
        with TemporaryDirectory(dir=self.folder) as scratch:
            zipped, digest = Path(scratch, "submission.zip"), sha256()
            with zipped.open("wb") as file:
                for part in parts:
                    digest.update(part)
                    file.write(part)
            if digest.digest() != code.sha256:
                raise RunnerError("a submission has been damaged on its way from the server")
            submission = Submission.of_path(zipped, code.bot)
            return build_submission(submission, self.terms, Path(scratch), archive, children)

    def _file(self, code: Code, suffix: str) -> Path:
        return self.folder / f"{code.sha256.hex()}{suffix}"


@contextmanager
def new_cache(parent: Path, terms: Terms, setup: str) -> Iterator[Cache]:
    """A worker starts with none, since its toolchains may have changed.

    It also removes the caches of workers that were killed.
    """
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(parent / _IN_USE):
        for other in filter(Path.is_dir, parent.iterdir()):
            with suppress(Timeout), FileLock(other / _IN_USE, timeout=0):
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(mkdtemp(dir=parent))
        (in_use := FileLock(folder / _IN_USE)).acquire()
    try:
        yield Cache(folder, terms, setup)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        in_use.release()


@contextmanager
def _locked(path: Path, children: Children) -> Iterator[None]:
    """Another slot may be building it."""
    lock = FileLock(path)
    while not lock.is_locked:
        children.check_not_stopping()
        with suppress(Timeout):
            lock.acquire(timeout=_SECONDS_BETWEEN_LOOKS)
    try:
        yield
    finally:
        lock.release()


def _remove(archive: Path) -> None:
    for suffix in (".built", ".played", ".tar"):
        archive.with_suffix(suffix).unlink(missing_ok=True)
