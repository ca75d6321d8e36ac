"""Finding stored games. Every query walks an index, so none slows down as the games pile up."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, func, select, true

from hanamikoji.store.tables import games


class Selection(NamedTuple):
    """A game must meet every field that is set."""

    tournament_id: int | None = None
    bot_id: int | None = None
    ids: Sequence[str] = ()
    include_voided: bool = False


class StoredGame(NamedTuple):
    record: bytes
    """An encoded Game, as it was when it ended."""
    voided: bool


_STORED = [games.c.record, games.c.voided]


def by_id(connection: Connection, game_id: str) -> tuple[int, StoredGame] | None:
    row = connection.execute(select(games.c.sequence, *_STORED).filter_by(id=game_id)).first()
    return (row[0], StoredGame._make(row[1:])) if row else None


def last_sequence(connection: Connection) -> int:
    return connection.scalar(select(func.max(games.c.sequence))) or 0


def newest(
    connection: Connection, selection: Selection, before: int | None, size: int
) -> list[tuple[int, StoredGame]]:
    span = true() if before is None else games.c.sequence < before
    rows = matching(connection, _STORED, selection, span, size, newest_first=True)
    return [(row[0], StoredGame._make(row[1:])) for row in rows]


def oldest(
    connection: Connection, selection: Selection, after: int, last: int, size: int
) -> list[tuple[int, StoredGame]]:
    span = games.c.sequence.between(after + 1, last)
    rows = matching(connection, _STORED, selection, span, size)
    return [(row[0], StoredGame._make(row[1:])) for row in rows]


def matching(
    connection: Connection,
    columns: Sequence[ColumnElement[Any]],
    selection: Selection,
    span: ColumnElement[bool],
    most: int,
    *,
    newest_first: bool = False,
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Rows of the game's sequence number and then the given columns."""
    order = games.c.sequence.desc() if newest_first else games.c.sequence.asc()
    query = select(games.c.sequence, *columns).where(span).order_by(order).limit(most)
    if not selection.include_voided:
        query = query.where(~games.c.voided)
    if selection.tournament_id is not None:
        query = query.where(games.c.tournament_id == selection.tournament_id)
    if selection.ids:
        query = query.where(games.c.id.in_(selection.ids))
    if selection.bot_id is None:
        return connection.execute(query).all()
    # One query for each seat, since with OR the database would sort all of the bot's games. They
    # are one statement so that both see the same moment.
    seats = [query.where(seat == selection.bot_id) for seat in (games.c.bot_0, games.c.bot_1)]
    rows = connection.execute(select(seats[0].subquery()).union_all(select(seats[1].subquery())))
    return sorted(rows, key=lambda row: row[0], reverse=newest_first)[:most]
