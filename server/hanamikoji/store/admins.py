"""People with an admin token of their own. Only the hash of a token is kept."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from hanamikoji.store.statements import insert_row
from hanamikoji.store.tables import admins


class Admin(NamedTuple):
    id: int
    name: str
    name_key: str
    token_hash: str
    created_at: int


def replace(connection: Connection, admin: Admin) -> None:
    remove(connection, admin.name_key)
    insert_row(connection, admins, admin._asdict())


def remove(connection: Connection, name_key: str) -> None:
    connection.execute(delete(admins).filter_by(name_key=name_key))


def by_name(connection: Connection, name_key: str) -> Admin | None:
    row = connection.execute(select(admins).filter_by(name_key=name_key)).first()
    return Admin._make(row) if row else None


def by_token(connection: Connection, token_hash: str) -> Admin | None:
    row = connection.execute(select(admins).filter_by(token_hash=token_hash)).first()
    return Admin._make(row) if row else None


def page(connection: Connection, after: int | None, size: int) -> list[tuple[int, Admin]]:
    query = select(admins).where(admins.c.id > (after or 0)).order_by(admins.c.id).limit(size)
    return [(row.id, Admin(*row)) for row in connection.execute(query)]
