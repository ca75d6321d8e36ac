"""Tournaments, their entrants and their pairings."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, null, select, update

from hanamikoji.store.statements import insert_row
from hanamikoji.store.tables import (
    bots,
    entrant_versions,
    entrants,
    games,
    pairings,
    tournaments,
    versions,
)
from hanamikoji.tournaments.pairing import Entrant, Pairing
from hanamikoji.tournaments.states import State


class Tournament(NamedTuple):
    id: int
    name: str
    name_key: str
    request_hash: str
    settings: bytes
    """An encoded TournamentSettings, with the defaults filled in."""
    state: State
    created_at: int
    entrants: int = 0
    round: int = 0
    games_scheduled: int = 0
    games_played: int = 0
    challenged_by: int | None = None
    """For a challenge, the id of the bot that made it."""
    started_at: int = 0
    """0 before the start, for a challenge, and if it started before the database had format 4."""


class Unplayed(NamedTuple):
    """Which games of a pairing have no result: those in `gaps`, and all from `next_number` on."""

    next_number: int
    gaps: list[int]


class StoredTournament(NamedTuple):
    tournament: Tournament
    entrants: list[Entrant]
    """In the order in which they entered."""
    pairings: list[Pairing]
    unplayed: dict[int, Unplayed]
    """By position, for each pairing that is partly played."""
    versions: Sequence[tuple[int, int]] = ()
    """The ids of a bot and of a version that it has played as, in the order in which it did."""


class Change(NamedTuple):
    """One change to a tournament, which is made first in the database and then in memory."""

    tournament: Tournament
    """As it is after the change."""
    entered: int | None = None
    removed: int | None = None
    """The id of a bot that leaves before the start."""
    entrants: Sequence[Entrant] = ()
    """Those that get their seeds, withdraw after the start, or come back for a redo."""
    pairings: Mapping[int, Pairing] = {}
    """The new ones, by position."""
    byes: Mapping[int, int] = {}
    """The games that byes are now worth, by position. It applies to new byes too."""


_PAIRING_COLUMNS = [pairings.c[name] for name in Pairing._fields]
_IS_LIVE = tournaments.c.state.in_([state for state in State if not state.has_ended])


def add(
    connection: Connection, tournament: Tournament, entered: Sequence[Entrant] = ()
) -> StoredTournament:
    """Ignores `tournament.id`, and returns the tournament with its new id."""
    tournament = tournament._replace(entrants=len(entered))
    id = insert_row(connection, tournaments, tournament._asdict())
    for bot, seed, withdrawn in entered:
        values = {"tournament_id": id, "bot_id": bot, "seed": seed, "withdrawn": withdrawn}
        connection.execute(insert(entrants), values)
    return StoredTournament(tournament._replace(id=id), list(entered), [], {})


def remove(connection: Connection, tournament_id: int) -> None:
    """For one that has not started."""
    connection.execute(delete(entrants).filter_by(tournament_id=tournament_id))
    connection.execute(delete(tournaments).filter_by(id=tournament_id))


def add_versions(connection: Connection, tournament_id: int, version_ids: Sequence[int]) -> None:
    rows = [{"tournament_id": tournament_id, "version_id": id} for id in version_ids]
    connection.execute(insert(entrant_versions), rows)


def save(connection: Connection, change: Change) -> Change:
    tournament = change.tournament
    changing = ("settings", "state", "entrants", "round", "games_scheduled", "started_at")
    connection.execute(
        update(tournaments).where(tournaments.c.id == tournament.id),
        {name: getattr(tournament, name) for name in changing},
    )
    own = {"tournament_id": tournament.id}
    one_entrant = entrants.c.tournament_id == tournament.id, entrants.c.bot_id == bindparam("bot")
    if change.entered is not None:
        entrant = {"bot_id": change.entered, "seed": 0, "withdrawn": False}
        connection.execute(insert(entrants), own | entrant)
    if change.removed is not None:
        connection.execute(delete(entrants).where(*one_entrant), {"bot": change.removed})
    if change.entrants:
        changed = [entrant._asdict() for entrant in change.entrants]
        connection.execute(update(entrants).where(*one_entrant), changed)
    if change.pairings:
        made = [{**own, "position": at, **p._asdict()} for at, p in change.pairings.items()]
        connection.execute(insert(pairings), made)
    for position, worth in change.byes.items():
        connection.execute(update(pairings).filter_by(**own, position=position), {"games": worth})
    return change


def by_name(connection: Connection, name_key: str) -> Tournament | None:
    row = connection.execute(select(tournaments).where(tournaments.c.name_key == name_key)).first()
    return _tournament(row) if row else None


def name_of(connection: Connection, tournament_id: int) -> str:
    return str(connection.scalar(select(tournaments.c.name).filter_by(id=tournament_id)))


def page(
    connection: Connection, before: int | None, size: int, only_live: bool
) -> list[tuple[int, Tournament]]:
    """Without challenges."""
    query = select(tournaments).filter_by(challenged_by=None)
    query = query.order_by(tournaments.c.id.desc()).limit(size)
    if before is not None:
        query = query.where(tournaments.c.id < before)
    if only_live:
        query = query.where(_IS_LIVE)
    return [(row.id, _tournament(row)) for row in connection.execute(query)]


def finished_by(connection: Connection, bot_id: int, most: int) -> list[str]:
    """The names of the latest finished tournaments that this bot entered, without challenges."""
    query = select(tournaments.c.name).filter_by(state=State.FINISHED, challenged_by=None)
    query = query.join(entrants).where(entrants.c.bot_id == bot_id)
    return list(connection.scalars(query.order_by(entrants.c.tournament_id.desc()).limit(most)))


def created_after(connection: Connection, tournament_id: int) -> list[Tournament]:
    """Without challenges."""
    query = select(tournaments).filter_by(challenged_by=None)
    return list(map(_tournament, connection.execute(query.where(tournaments.c.id > tournament_id))))


def challenges_by(connection: Connection, bot_id: int, since: int) -> list[Tournament]:
    query = select(tournaments).filter_by(challenged_by=bot_id)
    return list(map(_tournament, connection.execute(query.where(tournaments.c.created_at > since))))


def page_of_pairings(
    connection: Connection, tournament_id: int, after: int | None, size: int
) -> list[tuple[int, tuple[Pairing, str, str | None]]]:
    """Each pairing comes with its bots' names."""
    first, second = bots.alias(), bots.alias()
    rows = connection.execute(
        select(pairings.c.position, first.c.name, second.c.name, *_PAIRING_COLUMNS)
        .join_from(pairings, first, first.c.id == pairings.c.first)
        .outerjoin(second, second.c.id == pairings.c.second)
        .where(pairings.c.tournament_id == tournament_id)
        .where(pairings.c.position > (-1 if after is None else after))
        .order_by(pairings.c.position)
        .limit(size)
    )
    return [(row[0], (Pairing(*row[3:]), row[1], row[2])) for row in rows]


def load_live(connection: Connection) -> list[StoredTournament]:
    rows = connection.execute(select(tournaments).where(_IS_LIVE).order_by(tournaments.c.id)).all()
    return [load(connection, _tournament(row)) for row in rows]


def load_without_pairings(connection: Connection, tournament: Tournament) -> StoredTournament:
    rows = connection.execute(
        select(entrants.c.bot_id, entrants.c.seed, entrants.c.withdrawn)
        .where(entrants.c.tournament_id == tournament.id)
        .order_by(entrants.c.id)
    ).all()
    played_as = connection.execute(
        select(versions.c.bot_id, versions.c.id)
        .join(entrant_versions)
        .where(entrant_versions.c.tournament_id == tournament.id)
        .order_by(entrant_versions.c.id)
    )
    entered = [Entrant(*row) for row in rows]
    return StoredTournament(tournament, entered, [], {}, [(bot, id) for bot, id in played_as])


def reload(connection: Connection, name_key: str) -> StoredTournament:
    tournament = by_name(connection, name_key)
    assert tournament
    return load(connection, tournament)


def load(connection: Connection, tournament: Tournament) -> StoredTournament:
    highest_number = (
        select(func.max(games.c.number))
        .where(games.c.tournament_id == tournament.id, games.c.pairing == pairings.c.position)
        .scalar_subquery()
    )
    rows = connection.execute(
        select(null() if tournament.state.has_ended else highest_number, *_PAIRING_COLUMNS)
        .where(pairings.c.tournament_id == tournament.id)
        .order_by(pairings.c.position)
    ).all()
    made = [Pairing._make(row[1:]) for row in rows]
    unplayed = {
        position: _unplayed(connection, tournament.id, position, pairing, row[0])
        for position, (pairing, row) in enumerate(zip(made, rows, strict=True))
        if row[0] is not None and not pairing.complete
    }
    return load_without_pairings(connection, tournament)._replace(pairings=made, unplayed=unplayed)


_NUMBERS_BELOW = (
    select(games.c.number)
    .where(games.c.tournament_id == bindparam("tournament"))
    .where(games.c.pairing == bindparam("position"), games.c.number < bindparam("below"))
    .order_by(games.c.number.desc())
    .limit(1000)
)


def _unplayed(
    connection: Connection, tournament_id: int, position: int, pairing: Pairing, highest: int
) -> Unplayed:
    # The gaps are usually games that were in play, so their numbers are high. Read downwards, and
    # stop when the number of unread results shows that no lower number is missing. So a restart
    # need not read every game.
    unplayed, below = Unplayed(highest + 1, []), highest
    unread = pairing.games - pairing.games_left - 1
    while unread not in (0, below):
        wanted = {"tournament": tournament_id, "position": position, "below": below}
        for number in connection.scalars(_NUMBERS_BELOW, wanted):
            unplayed.gaps.extend(range(number + 1, below))
            below, unread = number, unread - 1
    unplayed.gaps.extend(range(unread, below))
    return unplayed


def _tournament(row: Row[Any]) -> Tournament:
    return Tournament(**{**row._asdict(), "state": State(row.state)})
