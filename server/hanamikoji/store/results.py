"""Storing results and making them void, together with every count that follows from them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, bindparam, insert, select, update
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


def add(connection: Connection, results: Sequence[Result]) -> None:
    connection.execute(_ADD_GAMES, [result._asdict() for result in results])
    _count(connection, results, +1)


def void(
    connection: Connection, selection: Selection, after: int, most: int
) -> tuple[list[Result], int]:
    """Makes the next few selected games void. Returns them, and where to go on from."""
    columns = [games.c[name] for name in Result._fields]
    rows = matching(connection, columns, selection, games.c.sequence > after, most)
    if not rows:
        return [], after
    chosen = games.c.sequence.in_([row[0] for row in rows])
    connection.execute(update(games).where(chosen).values(voided=True))
    results = [Result._make(row[1:]) for row in rows]
    _count(connection, results, -1)
    return results, rows[-1][0]


def rated_tallies(connection: Connection) -> Iterator[tuple[int, int, int, int, int]]:
    """Each pair of versions once: the two ids, and the first's wins, losses and draws."""
    pair = tallies.c.version_id, tallies.c.opponent_version_id
    query = select(*pair, tallies.c.wins, tallies.c.losses, tallies.c.draws)
    for row in connection.execute(query.where(tallies.c.rated, pair[0] < pair[1])):
        yield row[0], row[1], row[2], row[3], row[4]


def _count(connection: Connection, results: Sequence[Result], sign: int) -> None:
    _count_in_tournaments(connection, results, sign)
    _count_in_tallies(connection, results, sign)
    absences = Counter(
        bot
        for result in results
        if result.termination == Termination.NO_SHOW
        for seat, bot in enumerate((result.bot_0, result.bot_1))
        if seat != result.winner
    )
    if absences:
        changes = [{"of": bot, "more": sign * count} for bot, count in absences.items()]
        connection.execute(_COUNT_NO_SHOWS, changes)


def _count_in_tournaments(connection: Connection, results: Sequence[Result], sign: int) -> None:
    in_pairing: dict[tuple[int, int | None], Counter[str]] = defaultdict(Counter)
    in_tournament: Counter[int] = Counter()
    for result in results:
        if result.tournament_id is not None:
            counts = in_pairing[result.tournament_id, result.pairing]
            counts[result.pairing_count] += sign
            counts["voided"] += sign < 0
            in_tournament[result.tournament_id] += sign
    if in_tournament:
        connection.execute(
            _COUNT_IN_PAIRING,
            [
                {"of": of, "at": at} | {f"more_{name}": counts[name] for name in _PAIRING_COUNTS}
                for (of, at), counts in in_pairing.items()
            ],
        )
        connection.execute(
            _COUNT_IN_TOURNAMENT,
            [{"of": of, "played": n, "scheduled": min(n, 0)} for of, n in in_tournament.items()],
        )


def _count_in_tallies(connection: Connection, results: Sequence[Result], sign: int) -> None:
    changes: dict[tuple[int | None, int | None, bool], dict[str, int]] = defaultdict(
        lambda: dict.fromkeys(TALLY_COUNTS, 0)
    )
    for result in results:
        if result.termination == Termination.NO_SHOW:
            continue
        seats = (
            (result.version_0, result.version_1, result.moves_0, result.time_used_ms_0),
            (result.version_1, result.version_0, result.moves_1, result.time_used_ms_1),
        )
        for seat, (version, opponent, moves, time_used_ms) in enumerate(seats):
            counts = changes[version, opponent, result.rated]
            counts["moves"] += sign * moves
            counts["time_used_ms"] += sign * time_used_ms
            if result.winner is None:
                counts["draws"] += sign
            elif result.winner == seat:
                counts["wins"] += sign
            else:
                counts["losses"] += sign
                if result.termination in counts:  # Each kind of forfeit has a count of its name.
                    counts[result.termination] += sign
    if changes:
        connection.execute(
            _add_to_tallies(connection.dialect.name),
            [
                {"version_id": version, "opponent_version_id": opponent, "rated": rated, **counts}
                for (version, opponent, rated), counts in changes.items()
            ],
        )


@cache
def _add_to_tallies(dialect: str) -> Executable:
    statement = sqlite.insert(tallies) if dialect == "sqlite" else postgresql.insert(tallies)
    return statement.on_conflict_do_update(
        index_elements=list(tallies.primary_key),
        set_={name: tallies.c[name] + statement.excluded[name] for name in TALLY_COUNTS},
    )
