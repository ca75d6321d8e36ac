"""Brings a database up to this program's format. A released migration is never edited."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from hanamikoji.errors import StartupError, quoted

# Named here so that an ordinary start need not import Alembic. A test holds it to the newest file.
CURRENT_FORMAT = "0001"

_MIGRATION_LOCK = 0x68616E61  # Any number that all nodes agree on.


def migrate(engine: Engine) -> None:
    """A migration is all or nothing. A newer or a foreign database is refused untouched."""
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            _migrate_sqlite(connection)
        else:
            # Nodes that start together take turns, and all but the first find nothing to do.
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '1min'"))
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            _upgrade(connection)
            connection.commit()


def _migrate_sqlite(connection: Connection) -> None:
    # Altering a table means copying it, which foreign keys would forbid.
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    _upgrade(connection)
    connection.commit()
    connection.exec_driver_sql("PRAGMA foreign_keys = ON")
    connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _upgrade(connection: Connection) -> None:
    tables = inspect(connection).get_table_names()
    found = None
    if "alembic_version" in tables:
        found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    elif tables:
        raise StartupError("the database holds tables that are not an arena's: use an empty one")
    if found == CURRENT_FORMAT:
        return

    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    if found is not None and found not in known:
        raise StartupError(
            f"the database has format {quoted(found)}, which is newer than this program's "
            f"{CURRENT_FORMAT}: upgrade hanamikoji. Nothing was changed"
        )
    command.upgrade(config, "head")
