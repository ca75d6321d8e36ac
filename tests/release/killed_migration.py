"""Run as a program: kills an upgrade later and later, until one comes to its end.

Prints how many it has killed. Takes a data folder, and the URL of a database if not SQLite's.
"""

import os
import signal
import sys
from itertools import count
from pathlib import Path

from sqlalchemy import Engine, event

from hanamikoji.logs import configure_logs
from hanamikoji.store.postgres import _parse, open_postgres
from hanamikoji.store.sqlite import open_sqlite
from tests.release.stored_arenas import everything_in
from tests.soak import IS_SOAK

_STRIDE = 1 if IS_SOAK else 4


def upgrade(data, url, fatal_statement):
    statements = count(1)

    @event.listens_for(Engine, "commit")
    @event.listens_for(Engine, "before_cursor_execute")
    def step(connection, _cursor=None, statement="", *_):
        if statement.startswith("PRAGMA foreign_keys = ON"):  # SQLite has committed it.
            os._exit(0)
        if next(statements) == fatal_statement:
            os.kill(os.getpid(), signal.SIGKILL)

    with open_postgres(url) if url else open_sqlite(data):
        os._exit(0)


def main(data, url=None):
    location = _parse(url) if url else f"sqlite:///{data}/arena.db"
    before = everything_in(location)
    for killed in count():
        fatal_statement = 1 + killed * _STRIDE
        if not (child := os.fork()):
            upgrade(Path(data), url, fatal_statement)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
            break
        assert everything_in(location) == before, f"statement {fatal_statement} has left a trace"
    print(killed)


if __name__ == "__main__":
    configure_logs("text", "error")
    main(*sys.argv[1:])
