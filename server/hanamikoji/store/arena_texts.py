"""What the organiser tells every visitor: the "title" and the "announcement"."""

from sqlalchemy import Connection, select

from hanamikoji.store.statements import upsert
from hanamikoji.store.tables import arena_texts


def by_name(connection: Connection) -> dict[str, str]:
    return {row.name: row.text for row in connection.execute(select(arena_texts))}


def save(connection: Connection, texts: dict[str, str]) -> None:
    rows = [{"name": name, "text": text} for name, text in texts.items()]
    connection.execute(upsert(connection.dialect.name, arena_texts, adding=False), rows)
