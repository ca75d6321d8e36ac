"""Storing results and making them void, together with every count that follows from them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, bindparam, insert, literal, select, update
from sqlalchemy.dialects import postgresql, sqlite

from hanamikoji.game.termination import Termination
from hanamikoji.store.games import Selection, matching
from hanamikoji.store.tables import TALLY_COUNTS, bots, games, pairings, tallies, tournaments


class Result(NamedTuple):
    """A row of `games`. A name that ends in 0 or 1 belongs to that seat."""

    id: str
    tournament_id: int | None
    pairing: int | None
    number: int
    bot_0: int
    bot_1: int
    winner: int | None
    termination: str
    record: bytes
    version_0: int | None = None
    version_1: int | None = None
    rated: bool = False
    moves_0: int = 0
    moves_1: int = 0
    time_used_ms_0: int = 0
    time_used_ms_1: int = 0
    voided: bool = False

    @property
    def pairing_count(self) -> str:
        """Which count of its pairing this result adds to."""
        if self.winner is None:
            return "double_losses" if self.termination == Termination.NO_SHOW else "draws"
        # The pairing's first bot has seat 0 in the even games.
        return "first_wins" if self.winner == self.number % 2 else "second_wins"


class Counts:
    """What some results add to each of the counts that are kept beside the games."""

    def __init__(self) -> None:
        self.games = 0
        self.pairings = defaultdict[int, dict[int, Counter[str]]](lambda: defaultdict(Counter))
        """By tournament id and position: what to add to the fields of that Pairing."""
        self.tournaments = Counter[int]()
        self.tallies = defaultdict[tuple[int, int, bool], Counter[str]](Counter)
        """By version, opponent's version and whether rated: what to add to TALLY_COUNTS."""
        self.no_shows = Counter[int]()

    def add(self, result: Result, sign: int) -> None:
        """The sign is +1 for a new result, and -1 for one that is made void."""
        self.games += 1
        if result.tournament_id is not None and result.pairing is not None:
            in_pairing = self.pairings[result.tournament_id][result.pairing]
            in_pairing[result.pairing_count] += sign
            in_pairing["voided"] += sign < 0
            self.tournaments[result.tournament_id] += sign
        if result.version_0 is None or result.version_1 is None:  # A no-show.
            for seat, bot in enumerate((result.bot_0, result.bot_1)):
                if seat != result.winner:
                    self.no_shows[bot] += sign
            return
        seats = (
            (result.version_0, result.version_1, result.moves_0, result.time_used_ms_0),
            (result.version_1, result.version_0, result.moves_1, result.time_used_ms_1),
        )
        for seat, (version, opponent, moves, time_used_ms) in enumerate(seats):
            tally = self.tallies[version, opponent, result.rated]
            tally["moves"] += sign * moves
            tally["time_used_ms"] += sign * time_used_ms
            if result.winner is None:
                tally["draws"] += sign
            elif result.winner == seat:
                tally["wins"] += sign
            else:
                tally["losses"] += sign
                if result.termination in TALLY_COUNTS:  # Each kind of forfeit has its own count.
                    tally[result.termination] += sign


_VOIDED_PER_STATEMENT = 1000
_PAIRING_COUNTS = ("first_wins", "second_wins", "draws", "double_losses", "voided")

_ADD_GAMES = insert(games)
_COUNT_IN_PAIRING = (
    update(pairings)
    .where(pairings.c.tournament_id == bindparam("of"), pairings.c.position == bindparam("at"))
    .values({name: pairings.c[name] + bindparam(f"more_{name}") for name in _PAIRING_COUNTS})
)
_COUNT_IN_TOURNAMENT = (
    update(tournaments)
    .where(tournaments.c.id == bindparam("of"))
    .values(
        games_played=tournaments.c.games_played + bindparam("played"),
        games_scheduled=tournaments.c.games_scheduled + bindparam("scheduled"),
    )
)
_COUNT_NO_SHOWS = (
    update(bots)
    .where(bots.c.id == bindparam("of"))
    .values(no_shows=bots.c.no_shows + bindparam("more"))
)


def add(connection: Connection, results: Sequence[Result]) -> Counts:
    counts = Counts()
    for result in results:
        counts.add(result, +1)
    if results:
        connection.execute(_ADD_GAMES, [result._asdict() for result in results])
    _save(connection, counts)
    return counts


def void(connection: Connection, selection: Selection) -> Counts:
    """Reads the games a few at a time and without their records, since there may be millions."""
    columns = [literal(b"") if name == "record" else games.c[name] for name in Result._fields]
    counts, after = Counts(), 0
    while rows := matching(
        connection, columns, selection, games.c.sequence > after, _VOIDED_PER_STATEMENT
    ):
        chosen = games.c.sequence.in_([row[0] for row in rows])
        connection.execute(update(games).where(chosen).values(voided=True))
        for row in rows:
            counts.add(Result._make(row[1:]), -1)
        after = rows[-1][0]
    _save(connection, counts)
    return counts


def rated_tallies(connection: Connection) -> Iterator[tuple[int, int, int, int, int]]:
    """Each pair of versions once: the two ids, and the first's wins, losses and draws."""
    pair = tallies.c.version_id, tallies.c.opponent_version_id
    query = select(*pair, tallies.c.wins, tallies.c.losses, tallies.c.draws)
    for row in connection.execute(query.where(tallies.c.rated, pair[0] < pair[1])):
        yield row[0], row[1], row[2], row[3], row[4]


def _save(connection: Connection, counts: Counts) -> None:
    changes: dict[Executable, list[dict[str, int]]] = {
        _COUNT_IN_PAIRING: [
            {"of": of, "at": at} | {f"more_{name}": more[name] for name in _PAIRING_COUNTS}
            for of, by_position in counts.pairings.items()
            for at, more in by_position.items()
        ],
        _COUNT_IN_TOURNAMENT: [
            {"of": of, "played": n, "scheduled": min(n, 0)} for of, n in counts.tournaments.items()
        ],
        _add_to_tallies(connection.dialect.name): [
            {"version_id": version, "opponent_version_id": opponent, "rated": rated}
            | {name: more[name] for name in TALLY_COUNTS}
            for (version, opponent, rated), more in counts.tallies.items()
        ],
        _COUNT_NO_SHOWS: [{"of": bot, "more": more} for bot, more in counts.no_shows.items()],
    }
    for statement, rows in changes.items():
        if rows:
            connection.execute(statement, rows)


@cache
def _add_to_tallies(dialect: str) -> Executable:
    statement = sqlite.insert(tallies) if dialect == "sqlite" else postgresql.insert(tallies)
    return statement.on_conflict_do_update(
        index_elements=list(tallies.primary_key),
        set_={name: tallies.c[name] + statement.excluded[name] for name in TALLY_COUNTS},
    )
