"""Tournaments that repeat. Only the next of a series exists, and it opens the one after it."""

from datetime import UTC, datetime, time

from sqlalchemy import Connection

from hanamikoji.names import MAX_NAME, name_key
from hanamikoji.store import tournaments
from hanamikoji.store.tournaments import StoredTournament, Tournament
from hanamikoji.tournaments.repeats import next_start
from hanamikoji.tournaments.states import State
from hanamikoji.v1.tournaments_pb2 import Repeat, TournamentSettings


def join_series(settings: TournamentSettings, name: str, before: Repeat, now: int) -> None:
    """Fills in what the server sets. `before` is empty unless it is in a series already."""
    if settings.HasField("repeat"):
        settings.repeat.series, settings.repeat.number = before.series or name, before.number or 1
        if not settings.HasField("start_time"):
            _start_after(settings, now)


def open_next(connection: Connection, last: Tournament, now: int) -> StoredTournament:
    """Dates that have passed meanwhile, as while the server was down, are left out."""
    settings = TournamentSettings.FromString(last.settings)
    _start_after(settings, max(now, settings.start_time.ToMilliseconds()))
    name = last.name
    while tournaments.by_name(connection, name_key(name)):
        settings.repeat.number += 1
        suffix = f"-{settings.repeat.number}"
        name = settings.repeat.series[: MAX_NAME - len(suffix)] + suffix
    encoded = settings.SerializeToString()
    return tournaments.add(
        connection, Tournament(0, name, name_key(name), "", encoded, State.OPEN, now)
    )


def _start_after(settings: TournamentSettings, wall_ms: int) -> None:
    repeat, after = settings.repeat, datetime.fromtimestamp(wall_ms / 1000, UTC)
    at = time(repeat.hour, repeat.minute)
    settings.start_time.FromDatetime(next_start(repeat.weekdays, at, repeat.time_zone, after))
