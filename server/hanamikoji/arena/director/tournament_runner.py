"""Makes the changes to tournaments, both those that are asked for and those that fall due."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import structlog

from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.ladder.ratings import Ladder, seeding_strength
from hanamikoji.arena.director.tournaments import lifecycle
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.writer import Transaction, Writer
from hanamikoji.arena.guard import Guard
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import RefusalError
from hanamikoji.names import name_key
from hanamikoji.store import tournaments
from hanamikoji.store.database import StoreError
from hanamikoji.store.tournaments import Change
from hanamikoji.tournaments.formats import next_pairings
from hanamikoji.tournaments.states import CANCELLED, OPEN, PAUSED, RUNNING
from hanamikoji.v1.play_pb2 import TournamentOver

log = structlog.get_logger()


@dataclass
class TournamentRunner:
    """Writes a change to a tournament, and then has the dealer and the bots follow it."""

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
        """The one way to change a tournament. `lifecycle` says what the change is."""
        if change:
            transaction.write(tournaments.save, change, then=partial(self._apply, tournament))

    def advance(self, tournament: LiveTournament) -> asyncio.Task[None] | None:
        """Starts the tournament or pairs its next round in the background, if it is time to."""
        if tournament not in self._advancing and self._should_advance(tournament):
            self._advancing[tournament] = self._guard.spawn(self._advance, tournament)
        return self._advancing.get(tournament)

    async def start(self, tournament: LiveTournament, *, by_admin: bool) -> None:
        seeding = partial(seeding_strength, await self._ladder.ratings.get()), self._resources.rng
        async with self._writer.transaction() as transaction:
            if by_admin:
                transaction.audit("tournament start", tournament.stored.name)
            self.change(transaction, tournament, lifecycle.start(tournament, *seeding))

    def _should_advance(self, tournament: LiveTournament) -> bool:
        now = self._resources.clock.wall()
        return tournament.awaits_pairings or lifecycle.is_due_to_start(tournament, now)

    async def _advance(self, tournament: LiveTournament) -> None:
        # If the database is away or an entrant has just left, `Timekeeper` tries again.
        with suppress(StoreError, RefusalError):
            while self._should_advance(tournament):
                if tournament.awaits_pairings:
                    await self._pair_next_round(tournament)
                else:
                    await self.start(tournament, by_admin=False)
        del self._advancing[tournament]

    async def _pair_next_round(self, tournament: LiveTournament) -> None:
        """Does nothing if the tournament changes while the round is being worked out."""
        revision, entrants = tournament.revision, tournament.stored_entrants
        so_far = tournament.format_settings, entrants, list(tournament.pairings)
        heavy = len(entrants) > tournament.format.slow_above
        made = await self._resources.workers.run(next_pairings, *so_far, heavy=heavy)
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
        self._ladder.ratings.discard()
        for bot, connection in self._connections.by_bot.items():
            # A bot that withdrew before the start is no entrant, but may still be waiting.
            named = connection.hello.tournaments
            spelling = next((n for n in named if name_key(n) == tournament.stored.name_key), None)
            if spelling or bot.stored.id in tournament.entrants:
                self._connections.notify(bot, tournament_over(tournament, spelling))


def tournament_over(tournament: LiveTournament, spelling: str | None) -> TournamentOver:
    """Under the bot's own spelling if it gave one, so that it need not fold letter case."""
    cancelled = tournament.stored.state is CANCELLED
    return TournamentOver(tournament=spelling or tournament.stored.name, cancelled=cancelled)
