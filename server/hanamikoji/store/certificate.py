"""The arena's own certificate and its key. They are here so that backups and nodes share them."""

from sqlalchemy import Connection, select
from sqlalchemy.dialects import postgresql, sqlite

from hanamikoji.store.tables import certificate


def add_if_none(connection: Connection, pem: str) -> str:
    """Returns the PEM that is stored: of nodes that start together, the first decides."""
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    connection.execute(insert(certificate).values(id=1, pem=pem).on_conflict_do_nothing())
    return str(connection.scalar(select(certificate.c.pem)))
