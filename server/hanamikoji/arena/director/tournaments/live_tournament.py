"""A tournament in the director's memory: what is stored of it, and which games are left to deal."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf

from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.tournaments.settings import allowed_keys
from hanamikoji.names import name_key
from hanamikoji.store.results import Counts
from hanamikoji.store.tournaments import Change, StoredTournament, Unplayed
from hanamikoji.tournaments.formats import FORMATS
from hanamikoji.tournaments.pairing import Entrant, Pairing
from hanamikoji.tournaments.states import State
from hanamikoji.v1.tournaments_pb2 import TournamentSettings
from hanamikoji.wire.tournaments import format_settings


@dataclass(slots=True, eq=False)
class LiveEntrant:
    bot: LiveBot
    stored: Entrant
    pairings: dict[LivePairing, None] = field(default_factory=dict)
    """Its pairings that have a game left to deal."""
    version_ids: list[int] = field(default_factory=list)
    """The versions that have played here, in order. If versions are frozen, just that one."""
    away_before_grace_ms: int | None = None
    """The bot's `time_away_ms` when its grace period began, or None if none is running."""


@dataclass(slots=True, eq=False)
class LivePairing:
    """A pairing that is being played. Its games are numbered from 0."""

    tournament: LiveTournament
    position: int
    first: LiveEntrant
    second: LiveEntrant
    games: int
    next_number: int = 0
    to_redeal: list[int] = field(default_factory=list)
    in_play: int = 0
    time_spent_ms: int = 0

    @property
    def has_undealt_games(self) -> bool:
        return self.next_number < self.games or bool(self.to_redeal)

    @property
    def is_due(self) -> bool:
        """Whether a game should be dealt as soon as both bots are free."""
        return (
            self.has_undealt_games
            and self.tournament.stored.state is State.RUNNING
            and not (self.first.stored.withdrawn or self.second.stored.withdrawn)
        )

    def take_number(self) -> int:
        if self.to_redeal:
            number = heapq.heappop(self.to_redeal)
        else:
            number = self.next_number
            self.next_number += 1
        if not self.has_undealt_games:
            del self.first.pairings[self], self.second.pairings[self]
        return number

    def give_back(self, number: int) -> None:
        heapq.heappush(self.to_redeal, number)
        self.first.pairings[self] = self.second.pairings[self] = None

    def restart_grace(self) -> None:
        self.first.away_before_grace_ms = self.second.away_before_grace_ms = None

    def entrants_for(self, bot: LiveBot) -> tuple[LiveEntrant, LiveEntrant]:
        """Returns the bot's entrant, and then its opponent's."""
        return (self.first, self.second) if bot is self.first.bot else (self.second, self.first)

    def seating(self, number: int) -> tuple[LiveBot, LiveBot]:
        first, second = self.first.bot, self.second.bot
        return (second, first) if number % 2 else (first, second)


class LiveTournament:
    """A copy of a stored tournament. Call the methods that change it only after a commit."""

    def __init__(self, loaded: StoredTournament, bots: Mapping[int, LiveBot]) -> None:
        self.stored = loaded.tournament
        self._read_settings()
        self.entrants = {e.bot: LiveEntrant(bots[e.bot], e) for e in loaded.entrants}
        self.add_versions(loaded.versions)
        self.pairings: list[Pairing] = []
        self.live_pairings: list[LivePairing] = []
        self.no_shows_from = 0
        """Before this time nobody is a no-show, because bots may still be reconnecting."""
        self.is_given_up = False
        """For a challenge: one of its bots has withdrawn or stayed away."""
        self.revision = 0
        """Rises with every change and every result."""
        self._bots = bots
        self._unfinished_pairings = 0
        self._add_pairings(dict(enumerate(loaded.pairings)), loaded.unplayed)

    @property
    def stored_entrants(self) -> list[Entrant]:
        return [entrant.stored for entrant in self.entrants.values()]

    @property
    def started_at(self) -> float:
        return inf if self.stored.state is State.OPEN else self.stored.started_at

    @property
    def is_challenge(self) -> bool:
        return self.stored.challenged_by is not None

    @property
    def awaits_pairings(self) -> bool:
        return self.stored.state is State.RUNNING and not self._unfinished_pairings

    def apply(self, change: Change) -> None:
        if change.tournament.state is not self.stored.state:
            self.restart_grace()
        before, self.stored = self.stored, change.tournament
        if self.stored.settings != before.settings:
            self._read_settings()
        if (bot_id := change.entered) is not None:
            self.entrants[bot_id] = LiveEntrant(self._bots[bot_id], Entrant(bot_id, seed=0))
        if change.removed is not None:
            del self.entrants[change.removed]
        for entrant in change.entrants:
            self.entrants[entrant.bot].stored = entrant
        if change.pairings:
            self._add_pairings(change.pairings, {})
        for position, worth in change.byes.items():
            self.pairings[position] = self.pairings[position]._replace(games=worth)
        self.revision += 1

    def count(self, counts: Counts) -> None:
        """Adds the same counts in memory as the store has just added in the database."""
        for position, more in counts.pairings[self.stored.id].items():
            before = self.pairings[position]
            after = before._replace(**{name: getattr(before, name) + n for name, n in more.items()})
            self.pairings[position] = after
            self._unfinished_pairings += before.complete - after.complete
        more = counts.tournaments[self.stored.id]
        self.stored = self.stored._replace(
            games_played=self.stored.games_played + more["games_played"],
            games_scheduled=self.stored.games_scheduled + more["games_scheduled"],
        )
        self.revision += 1

    def redo(self, numbers_by_position: Mapping[int, list[int]]) -> None:
        """Queues these games to be dealt again, after `redo` has voided their results."""
        by_position = {pairing.position: pairing for pairing in self.live_pairings}
        for position, numbers in numbers_by_position.items():
            if (live := by_position.get(position)) is None:
                live = self._live_pairing(position, self.pairings[position])
                live.next_number = live.games
            for number in numbers:
                live.give_back(number)
            live.restart_grace()

    def add_versions(self, bot_and_version_ids: Iterable[tuple[int, int]]) -> None:
        for bot_id, version_id in bot_and_version_ids:
            self.entrants[bot_id].version_ids.append(version_id)

    def restart_grace(self) -> None:
        for entrant in self.entrants.values():
            entrant.away_before_grace_ms = None

    def _read_settings(self) -> None:
        self.settings = TournamentSettings.FromString(self.stored.settings)
        self.format_settings = format_settings(self.settings)
        self.format = FORMATS[self.format_settings.format]
        self.allowed_keys = allowed_keys(self.settings)
        self.challenger_key = name_key(self.settings.challenger)

    def _live_pairing(self, position: int, pairing: Pairing) -> LivePairing:
        assert pairing.second is not None
        first, second = self.entrants[pairing.first], self.entrants[pairing.second]
        live = LivePairing(self, position, first, second, pairing.games)
        self.live_pairings.append(live)
        first.pairings[live] = second.pairings[live] = None
        return live

    def _add_pairings(self, made: Mapping[int, Pairing], unplayed: dict[int, Unplayed]) -> None:
        self.live_pairings = []
        for position, pairing in made.items():
            if pairing.second is not None and not pairing.complete:
                live = self._live_pairing(position, pairing)
                if left := unplayed.get(position):
                    live.next_number, live.to_redeal = left.next_number, sorted(left.gaps)
        self.pairings += made.values()
        self._unfinished_pairings = len(self.live_pairings)
