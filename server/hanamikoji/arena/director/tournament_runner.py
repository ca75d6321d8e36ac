"""Applies changes to tournaments: those from commands, and those that become due."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import structlog

from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.ladder.ladder import Ladder
from hanamikoji.arena.director.tournaments import frozen_versions, lifecycle, series
from hanamikoji.arena.director.tournaments.byes import byes_to_correct
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.writer import Transaction, Writer
from hanamikoji.arena.guard import Guard
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import RefusalError
from hanamikoji.names import name_key
from hanamikoji.store import tournaments
from hanamikoji.store.database import StoreError
from hanamikoji.store.results import Counts
from hanamikoji.store.tournaments import Change
from hanamikoji.tournaments.formats import next_pairings
from hanamikoji.tournaments.states import CANCELLED, OPEN, PAUSED, RUNNING, Transition
from hanamikoji.v1.play_pb2 import TournamentOver

_Step = Callable[[LiveTournament], Awaitable[None]]

log = structlog.get_logger()


@dataclass
class TournamentRunner:
    """Writes a change to a tournament, and then updates the dealer and tells the bots."""

    _resources: NodeResources
    _guard: Guard
    _writer: Writer
    _index: TournamentIndex
    _connections: Connections
    _dealer: Dealer
    _ladder: Ladder
    _advancing: dict[LiveTournament, asyncio.Task[None]] = field(default_factory=dict)

    def change(
        self, transaction: Transaction, tournament: LiveTournament, change: Change | None
    ) -> None:
        """The only way to change a tournament. `lifecycle` computes the change."""
        if not change:
            return
        transaction.write(tournaments.save, change, then=partial(self._apply, tournament))
        closes = tournament.stored.state is OPEN and change.tournament.state is not OPEN
        if closes and tournament.settings.HasField("repeat"):
            last, entered, now = (
                change.tournament,
                list(tournament.entrants),
                self._resources.clock.wall(),
            )
            transaction.write(series.open_next, last, entered, now, then=self._index.add)

    def delete(self, transaction: Transaction, tournament: LiveTournament) -> None:
        def deleted(_: None) -> None:
            assert change
            self._index.remove(tournament, change)
            self._end(tournament)

        change = lifecycle.change_state(tournament, Transition.DELETE)
        transaction.write(tournaments.remove, tournament.stored.id, then=deleted)

    def withdraw_from_all(self, transaction: Transaction, *bots: LiveBot) -> None:
        left: dict[LiveTournament, int] = {}
        for bot in bots:
            for each in self._index.entered_by(bot):
                change = lifecycle.withdraw(each, bot)
                if change and change.removed is not None:
                    # `each.stored` changes only at the commit, so count the removals here.
                    left[each] = left.get(each, each.stored.entrants) - 1
                    after = change.tournament._replace(entrants=left[each])
                    change = change._replace(tournament=after)
                self.change(transaction, each, change)

    def count(self, counts: Counts) -> None:
        """Updates the ladder and the tournaments with results that were stored or corrected."""
        self._ladder.count(counts)
        for tournament in self._index.count(counts):
            self.advance(tournament)

    def advance(self, tournament: LiveTournament) -> asyncio.Task[None] | None:
        """Makes any changes that are due, in a background task, which it returns."""
        if tournament not in self._advancing and self._next_step(tournament):
            self._advancing[tournament] = self._guard.spawn(self._advance, tournament)
        return self._advancing.get(tournament)

    async def start(self, tournament: LiveTournament, admin: Caller | None = None) -> None:
        season = self._ladder.season
        seeding = partial(season.seed_key, await season.ratings.get()), self._resources.rng
        async with self._writer.transaction() as transaction:
            if admin:
                transaction.audit(admin, "tournament start", tournament.stored.name)
            now = self._resources.clock.wall()
            if admin or lifecycle.is_due_to_start(tournament, now):
                self.change(transaction, tournament, lifecycle.start(tournament, *seeding, now))

    def _next_step(self, tournament: LiveTournament) -> _Step | None:
        """Each step checks again once it has the lock, since a command may have got it first."""
        now = self._resources.clock.wall()
        if tournament.awaits_pairings:
            return self._correct_byes if byes_to_correct(tournament) else self._pair_next_round
        if lifecycle.is_due_to_start(tournament, now):
            return self.start
        if lifecycle.is_due_to_cancel(tournament, now):
            return self._cancel
        return self._freeze_versions if frozen_versions.to_freeze(tournament) else None

    async def _advance(self, tournament: LiveTournament) -> None:
        # If the database fails or an entrant has just left, `Timekeeper` tries again.
        with suppress(StoreError, RefusalError):
            while step := self._next_step(tournament):
                await step(tournament)
        del self._advancing[tournament]

    async def _cancel(self, tournament: LiveTournament) -> None:
        async with self._writer.transaction() as transaction:
            if lifecycle.is_due_to_cancel(tournament, self._resources.clock.wall()):
                change = lifecycle.change_state(tournament, Transition.CANCEL)
                self.change(transaction, tournament, change)

    async def _freeze_versions(self, tournament: LiveTournament) -> None:
        async with self._writer.transaction(urgent=True) as transaction:
            if versions := frozen_versions.to_freeze(tournament):
                self._index.add_versions(transaction, tournament, versions)
        bots = [tournament.entrants[version.bot_id].bot for version in versions]
        self._guard.spawn(self._dealer.deal_to_each, bots)

    async def _correct_byes(self, tournament: LiveTournament) -> None:
        async with self._writer.transaction(urgent=True) as transaction:
            if tournament.awaits_pairings:
                change = Change(tournament.stored, byes=byes_to_correct(tournament))
                self.change(transaction, tournament, change)

    async def _pair_next_round(self, tournament: LiveTournament) -> None:
        """Does nothing if the tournament changes while the round is being computed."""
        revision, entrants = tournament.revision, tournament.stored_entrants
        so_far = tournament.format_settings, entrants, list(tournament.pairings)
        heavy = len(entrants) > tournament.format.slow_above
        made = await self._resources.helpers.run(next_pairings, *so_far, heavy=heavy)
        async with self._writer.transaction(urgent=True) as transaction:
            if tournament.revision == revision:
                self.change(transaction, tournament, lifecycle.add_round(tournament, made))

    def _apply(self, tournament: LiveTournament, change: Change) -> None:
        before, after = tournament.stored, change.tournament
        self._index.apply(tournament, change)
        for entrant in change.entrants:
            self._dealer.update_due(tournament.entrants[entrant.bot].pairings)
        if change.pairings or after.state is not before.state:
            self._dealer.update_due(tournament.live_pairings)
        if change.pairings or (before.state, after.state) == (PAUSED, RUNNING):
            bots = [entrant.bot for entrant in tournament.entrants.values()]
            self._guard.spawn(self._dealer.deal_to_each, bots)
        if after.state is not before.state:
            event = "started" if (before.state, after.state) == (OPEN, RUNNING) else after.state
            figures = {"entrants": after.entrants, "games": after.games_played}
            log.info(f"tournament {event}", tournament=after.name, **figures)
        if after.state.has_ended:
            self._end(tournament)

    def _end(self, tournament: LiveTournament) -> None:
        games = self._dealer.in_play.values()
        unfinished = [g for g in games if g.pairing and g.pairing.tournament is tournament]
        self._dealer.abort(unfinished, "the tournament was cancelled")
        # Authors start challenges, and must not be able to force a fit.
        if not tournament.is_challenge:
            self._ladder.season.ratings.discard()
        for bot, connection in self._connections.by_bot.items():
            # A bot that withdrew before the start is not an entrant, but may still be waiting.
            named = connection.hello.tournaments
            spelling = next((n for n in named if name_key(n) == tournament.stored.name_key), None)
            if spelling or bot.stored.id in tournament.entrants:
                self._connections.notify(bot, tournament_over(tournament, spelling))


def tournament_over(tournament: LiveTournament, spelling: str | None) -> TournamentOver:
    """Uses the bot's own spelling if it gave one, so that the bot can compare names exactly."""
    cancelled = tournament.stored.state is CANCELLED
    return TournamentOver(tournament=spelling or tournament.stored.name, cancelled=cancelled)
