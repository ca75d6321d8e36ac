"""The record of who has done what."""

from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from hanamikoji.store.tables import audit_log


class AuditEntry(NamedTuple):
    time: int
    action: str
    details: str
    actor: str


def add(connection: Connection, entry: AuditEntry) -> None:
    connection.execute(insert(audit_log), entry._asdict())


def page(connection: Connection, before: int | None, size: int) -> list[tuple[int, AuditEntry]]:
    query = select(audit_log).order_by(audit_log.c.id.desc()).limit(size)
    if before is not None:
        query = query.where(audit_log.c.id < before)
    return [(row.id, AuditEntry(*row[1:])) for row in connection.execute(query)]
