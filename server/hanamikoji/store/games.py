"""Finding stored games. Every query walks an index: of all games, a tournament's, or a bot's."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, func, select, true

from hanamikoji.game.termination import Termination
from hanamikoji.store.tables import games

_ROWS_AT_ONCE = 1000


class Selection(NamedTuple):
    """A game must meet every field that is set."""

    tournament_id: int | None = None
    bot_id: int | None = None
    ids: Sequence[str] = ()
    include_voided: bool = False
    opponent_id: int | None = None
    """This and the next two go with `bot_id`."""
    version_id: int | None = None
    result: Literal["win", "loss", "draw"] | None = None


class StoredGame(NamedTuple):
    record: bytes
    """An encoded Game, as it was when it ended."""
    voided: bool
    disqualified: int
    """See `Result`."""
    redone: bool


_REDONE = games.c.tournament_id.is_not(None) & games.c.pairing.is_(None)
_STORED = [games.c.record, games.c.voided, games.c.disqualified, _REDONE.label("redone")]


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


def in_batches(
    connection: Connection, columns: Sequence[ColumnElement[Any]], selection: Selection
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """All of `matching`, oldest first and a few at a time, since there may be millions."""
    after = 0
    while rows := matching(connection, columns, selection, games.c.sequence > after, _ROWS_AT_ONCE):
        yield rows
        after = rows[-1][0]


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
    seats = [query.where(*_in_seat(selection, seat)) for seat in (0, 1)]
    rows = connection.execute(select(seats[0].subquery()).union_all(select(seats[1].subquery())))
    return sorted(rows, key=lambda row: row[0], reverse=newest_first)[:most]


def _in_seat(selection: Selection, seat: int) -> Iterator[ColumnElement[bool]]:
    yield games.c[f"bot_{seat}"] == selection.bot_id
    if selection.opponent_id is not None:
        yield games.c[f"bot_{1 - seat}"] == selection.opponent_id
    if selection.version_id is not None:
        yield games.c[f"version_{seat}"] == selection.version_id
    if selection.result:
        winner, undealt = games.c.winner, games.c.termination == Termination.NO_SHOW.value
        yield {
            "win": winner == seat,
            "loss": (winner == 1 - seat) | (winner.is_(None) & undealt),
            "draw": winner.is_(None) & ~undealt,
        }[selection.result]
