"""A tournament in the director's memory: what is stored of it, and which games are left to deal."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

from hanamikoji.arena.director.bots.connections import Connections, LiveBot
from hanamikoji.arena.director.tournaments.settings import allowed_keys
from hanamikoji.names import name_key
from hanamikoji.store.results import Counts
from hanamikoji.store.tournaments import State, StoredTournament, Unplayed
from hanamikoji.tournaments.formats import FORMATS
from hanamikoji.tournaments.pairing import Entrant, Pairing
from hanamikoji.v1.tournaments_pb2 import TournamentSettings
from hanamikoji.wire.tournaments import format_settings


@dataclass(slots=True, eq=False)
class Entry:
    competitor: LiveBot
    entrant: Entrant
    fixtures: list[LivePairing] = field(default_factory=list)
    missed_since: int | None = None
    """When it was first found absent with a game due."""


@dataclass(slots=True, eq=False)
class LivePairing:
    """A pairing that is being played. Its games are numbered from 0."""

    contest: LiveTournament
    position: int
    first: Entry
    second: Entry
    games: int
    next_number: int = 0
    to_redeal: list[int] = field(default_factory=list)
    in_play: int = 0
    time_spent_ms: int = 0

    @property
    def has_undealt_games(self) -> bool:
        return self.next_number < self.games or bool(self.to_redeal)

    def take_number(self) -> int:
        if self.to_redeal:
            number = heapq.heappop(self.to_redeal)
        else:
            number = self.next_number
            self.next_number += 1
        if not self.has_undealt_games:
            self.update_due()
        return number

    def give_back(self, number: int) -> None:
        heapq.heappush(self.to_redeal, number)
        self.update_due()

    def seating(self, number: int) -> tuple[Entry, Entry]:
        return (self.second, self.first) if number % 2 else (self.first, self.second)

    def update_due(self) -> None:
        first, second = self.first.competitor, self.second.competitor
        if (
            self.has_undealt_games
            and self.contest.stored.state is State.RUNNING
            and not (self.first.entrant.withdrawn or self.second.entrant.withdrawn)
        ):
            first.due[self], second.due[self] = second, first
        else:
            first.due.pop(self, None)
            second.due.pop(self, None)


class LiveTournament:
    def __init__(self, schedule: StoredTournament, roster: Connections) -> None:
        self.stored = schedule.tournament
        self.settings = TournamentSettings.FromString(self.stored.settings)
        self.format_settings = format_settings(self.settings)
        self.format = FORMATS[self.format_settings.format]
        self.allowed_keys = allowed_keys(self.settings)
        self.challenger_key = name_key(self.settings.challenger)
        self.entries = {e.bot: Entry(roster.by_id[e.bot], e) for e in schedule.entrants}
        self.pairings: list[Pairing] = []
        self.fixtures: list[LivePairing] = []
        self.unfinished_pairings = 0
        self.no_shows_from = 0
        """Before this time nobody is a no-show, because bots may still be on their way back."""
        self.revision = 0
        """Rises with every result, withdrawal and round."""
        self.add_pairings(schedule.pairings, schedule.unplayed)

    @property
    def entrants(self) -> list[Entrant]:
        return [entry.entrant for entry in self.entries.values()]

    @property
    def lacks_challenger(self) -> bool:
        keys = (entry.competitor.bot.name_key for entry in self.entries.values())
        return bool(self.challenger_key) and self.challenger_key not in keys

    @property
    def awaits_pairings(self) -> bool:
        return self.stored.state is State.RUNNING and not self.unfinished_pairings

    def lacks_to_start(self) -> str | None:
        if len(self.entries) < 2:
            return f"it needs two entrants, and has {len(self.entries)}"
        if self.lacks_challenger:
            return f"its challenger, '{self.settings.challenger}', has not entered"
        return None

    def is_due_to_start(self, wall_ms: int) -> bool:
        settings = self.settings
        full = settings.HasField("players") and len(self.entries) >= settings.players
        timed = settings.HasField("start_time") and wall_ms >= settings.start_time.ToMilliseconds()
        return self.stored.state is State.OPEN and (full or timed) and not self.lacks_to_start()

    def restart_grace(self) -> None:
        for entry in self.entries.values():
            entry.missed_since = None

    def add_pairings(self, pairings: Sequence[Pairing], progress: dict[int, Unplayed]) -> None:
        self.fixtures = []
        for entry in self.entries.values():
            entry.fixtures = []
        for position, pairing in enumerate(pairings, len(self.pairings)):
            if pairing.second is not None and not pairing.complete:
                sides = self.entries[pairing.first], self.entries[pairing.second]
                fixture = LivePairing(self, position, *sides, pairing.games)
                if played := progress.get(position):
                    fixture.next_number, fixture.to_redeal = played.next_number, sorted(played.gaps)
                self.fixtures.append(fixture)
                for entry in sides:
                    entry.fixtures.append(fixture)
        self.pairings += pairings
        self.unfinished_pairings = len(self.fixtures)
        self.revision += 1
        self.update_due()

    def update_due(self) -> None:
        for fixture in self.fixtures:
            fixture.update_due()

    def count(self, counts: Counts) -> None:
        """Adds the same counts in memory as the store has just added in the database."""
        for position, more in counts.pairings[self.stored.id].items():
            before = self.pairings[position]
            after = before._replace(**{name: getattr(before, name) + n for name, n in more.items()})
            self.pairings[position] = after
            self.unfinished_pairings -= after.complete and not before.complete
        games = counts.tournaments[self.stored.id]
        self.stored = self.stored._replace(
            games_played=self.stored.games_played + games,
            games_scheduled=self.stored.games_scheduled + min(games, 0),
        )
        self.revision += 1
