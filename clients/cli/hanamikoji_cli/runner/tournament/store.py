"""What a run keeps, in order to go on: its settings, finished legs and files."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from hanamikoji_cli.errors import Failure, UsageError
from hanamikoji_cli.runner.tournament.legs import LegEnded
from hanamikoji_cli.runner.tournament.reports import LegResult

_FORMAT = 1
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS settings (flag TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS legs (
        key TEXT PRIMARY KEY, result TEXT NOT NULL, records TEXT NOT NULL
    );
    CREATE TABLE IF NOT EXISTS written (file TEXT PRIMARY KEY, sha256 TEXT NOT NULL);
    PRAGMA user_version = {_FORMAT};
"""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def settings(self) -> dict[str, str]:
        """By flag, as they were typed. Empty for a new run."""
        rows = self._database.execute("SELECT flag, value FROM settings")
        return {flag: json.loads(value) for flag, value in rows}

    def fix_settings(self, settings: Mapping[str, str]) -> None:
        """Refuses to mix the games of two different tournaments."""
        stored = self.settings()
        differing = [f"{flag} {each}" for flag, each in stored.items() if each != settings[flag]]
        if differing and self._database.execute("SELECT 1 FROM legs").fetchone():
            raise UsageError(
                f"--out holds a run with {' '.join(differing)}: "
                "give the same to go on, or another --out"
            )
        with self._database:
            rows = [(flag, json.dumps(value)) for flag, value in settings.items()]
            self._database.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def written(self) -> dict[str, str]:
        """By path within --out: the hash of each file as a run last wrote it."""
        return dict(self._database.execute("SELECT file, sha256 FROM written"))

    def add_written(self, hashes: Mapping[str, str]) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO written VALUES (?, ?)", hashes.items())

    def __contains__(self, key: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM legs WHERE key = ?", [key]).fetchone())

    def get(self, key: str) -> LegEnded:
        query = "SELECT result, records FROM legs WHERE key = ?"
        result, records = self._database.execute(query, [key]).fetchone()
        return LegEnded(key, msgspec.convert(json.loads(result), LegResult), records)

    def put(self, leg: LegEnded) -> None:
        row = leg.key, json.dumps(msgspec.to_builtins(leg.result)), leg.records
        with self._database:
            self._database.execute("REPLACE INTO legs VALUES (?, ?, ?)", row)


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """Only one run at a time can have it open."""
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            if database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                raise Failure(f"{path} is from a newer release: upgrade, or give another --out")
            database.executescript(_TABLES)
            yield Store(database)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Failure("another run is using this --out: wait for it, or give another") from None
        raise Failure(f"{path}: {error}: check the disk, or give another --out") from None
