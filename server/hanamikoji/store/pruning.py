"""Deleting old games. The counts that were kept beside them stay, so no rating changes."""

from itertools import takewhile

from sqlalchemy import Connection, delete, select

from hanamikoji.store.tables import games, tournaments
from hanamikoji.tournaments.states import State
from hanamikoji.v1.records_pb2 import Game

MOST_AT_ONCE = 100_000

_GAMES_PER_STATEMENT = 1000
_CHALLENGES = select(tournaments.c.id).where(tournaments.c.challenged_by.is_not(None))


def prune(connection: Connection, before_ms: int) -> int:
    """Deletes ladder games and those of ended challenges, oldest first. Returns how many."""
    ended = _CHALLENGES.where(tournaments.c.state.in_([s for s in State if s.has_ended]))
    pruned = 0
    for wanted in (games.c.tournament_id.is_(None), games.c.tournament_id.in_(ended)):
        oldest = select(games.c.sequence, games.c.record).where(wanted).order_by(games.c.sequence)
        after = 0
        while room := min(_GAMES_PER_STATEMENT, MOST_AT_ONCE - pruned):
            rows = connection.execute(oldest.where(games.c.sequence > after).limit(room)).all()
            old = takewhile(lambda row: _end_time(row.record) < before_ms, rows)
            if not (sequences := [row.sequence for row in old]):
                break
            connection.execute(delete(games).where(games.c.sequence.in_(sequences)))
            pruned, after = pruned + len(sequences), sequences[-1]
    return pruned


def _end_time(record: bytes) -> int:
    return Game.FromString(record).end_time.ToMilliseconds()
