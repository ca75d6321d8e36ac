"""Puts a released dump into a database, in the format that the release wrote."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, select, text

from hanamikoji.store import copying, migrations
from hanamikoji.store.postgres import _parse


def load_dump(name, data):
    with closing(sqlite3.connect(data / "arena.db")) as database:
        database.executescript(Path(__file__).with_name(name).read_text("utf-8"))


def copy_unmigrated(data, url):
    """Unlike `admin copy-database`, which would upgrade it on the way."""
    sqlite, postgres = create_engine(f"sqlite:///{data / 'arena.db'}"), create_engine(_parse(url))
    with sqlite.connect() as source, postgres.begin() as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, source.scalar(text("SELECT version_num FROM alembic_version")))
        (tables := MetaData()).reflect(target)
        for table in reversed(tables.sorted_tables):
            target.execute(table.delete())
        for table in tables.sorted_tables:
            copying._copy(table, source, target)
    sqlite.dispose()
    postgres.dispose()


def everything_in(url):
    """By table: its rows, with the names of their columns."""
    engine, tables = create_engine(url), MetaData()
    with engine.connect() as connection:
        tables.reflect(connection)
        found = {
            name: [row._asdict() for row in connection.execute(select(t).order_by(*t.primary_key))]
            for name, t in tables.tables.items()
        }
    engine.dispose()
    return found
