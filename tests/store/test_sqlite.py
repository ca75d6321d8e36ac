"""Old versions of SQLite, and what is found in the data directory."""

import sqlite3

import pytest
from sqlalchemy import Engine, event

from hanamikoji.embedded import ThrowawayServer
from hanamikoji.errors import StartupError
from hanamikoji.store.sqlite import open_sqlite
from tests.peers import Client


def test_no_statement_has_returning_where_sqlite_lacks_it(monkeypatch):
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))  # SQLAlchemy reads it.
    statements = []

    def record(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    try:
        with ThrowawayServer() as server, Client(server.address, server.admin_token) as admin:
            admin.create(players=2, games_per_pairing=2)
            admin.entrants("ada", "bob")
            admin.finished()
    finally:
        event.remove(Engine, "before_cursor_execute", record)
    assert statements and not [each for each in statements if "RETURNING" in each]


def test_a_sqlite_that_is_too_old_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StartupError, match=r"3\.31\.1.* needs 3\.32"), open_sqlite(tmp_path):
        pass
    assert not list(tmp_path.iterdir())
