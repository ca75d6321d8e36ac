"""Moves a tournament on: starts it, pairs each round when the last is done, and ends it."""

import random

import structlog

from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.ladder.ratings import Ladder, Ratings, rated_versions
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.tournaments.live_tournament import Entry, LiveTournament
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.worker_pool import WorkerPool
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import name_key
from hanamikoji.store import tournaments
from hanamikoji.store.tournaments import State
from hanamikoji.tournaments.formats import next_pairings
from hanamikoji.tournaments.pairing import Entrant
from hanamikoji.v1 import play_pb2

log = structlog.get_logger()


class Rounds:
    def __init__(
        self,
        writer: Writer,
        contests: TournamentIndex,
        roster: Connections,
        dealer: Dealer,
        ladder: Ladder,
        workers: WorkerPool,
        rng: random.Random,
    ) -> None:
        self._writer = writer
        self._contests = contests
        self._roster = roster
        self._dealer = dealer
        self._ladder = ladder
        self._workers = workers
        self._rng = rng

    async def start(self, contest: LiveTournament, by_admin: bool) -> None:
        ratings = await self._ladder.ratings.get()
        async with self._writer.lock:
            name, state = contest.stored.name, contest.stored.state
            if state in (State.RUNNING, State.FINISHED):
                return
            if state is not State.OPEN:
                fix = ": resume it" if state is State.PAUSED else ""
                raise RefusalError(Code.FAILED_PRECONDITION, f"'{name}' is {state}{fix}")
            if lacking := contest.lacks_to_start():
                raise RefusalError(Code.FAILED_PRECONDITION, f"'{name}' cannot start: {lacking}")
            if by_admin:
                self._writer.audit_next_write("tournament start", name)
            seeded = self._seeded(contest, ratings)
            stored = contest.stored._replace(state=State.RUNNING)
            await self._writer.write(tournaments.save_entrants, stored, seeded)
            contest.stored = stored
            for entrant in seeded:
                contest.entries[entrant.bot].entrant = entrant
            self._contests.changed(contest)
            log.info("tournament started", tournament=name, entrants=len(seeded))

    async def pair_next_round(self, contest: LiveTournament) -> None:
        """Does nothing if the tournament changes while the round is being worked out."""
        revision, earlier = contest.revision, list(contest.pairings)
        heavy = len(contest.entries) > contest.format.slow_above
        made = await self._workers.run(
            next_pairings, contest.format_settings, contest.entrants, earlier, heavy=heavy
        )
        async with self._writer.lock:
            if contest.revision != revision or not contest.awaits_pairings:
                return
            if not made:
                await self.set_state(contest, State.FINISHED)
                self.announce_end(contest)
                return
            games = sum(pairing.games for pairing in made if pairing.second is not None)
            stored = contest.stored._replace(
                round=made[-1].round, games_scheduled=contest.stored.games_scheduled + games
            )
            await self._writer.write(tournaments.add_pairings, stored, len(earlier), made)
            contest.stored = stored
            contest.add_pairings(made, {})
            self._contests.changed(contest)
            self._dealer.deal_to_each(entry.competitor for entry in contest.entries.values())

    async def set_state(self, contest: LiveTournament, state: State) -> None:
        stored = contest.stored._replace(state=state)
        await self._writer.write(tournaments.save, stored)
        contest.stored = stored
        contest.update_due()
        self._contests.changed(contest)
        log.info(f"tournament {state}", tournament=stored.name, games=stored.games_played)

    def announce_end(self, contest: LiveTournament) -> None:
        self._contests.retire(contest)
        self._ladder.ratings.discard()
        for bot_id, competitor in self._roster.present.items():
            assert competitor.presence
            # A bot that withdrew before the start is no entrant, but may still be waiting.
            named = competitor.presence.hello.tournaments
            spelling = next((n for n in named if name_key(n) == contest.stored.name_key), None)
            if spelling or bot_id in contest.entries:
                self._roster.notify(competitor, tournament_over(contest, spelling))

    def _seeded(self, contest: LiveTournament, ratings: Ratings) -> list[Entrant]:
        """By rating, and by lot among bots that have none: never by the order of entry."""

        def strength(entry: Entry) -> float:
            versions = rated_versions(entry.competitor, ratings)
            return ratings[versions[0].id].rating if versions else float("-inf")

        entries = list(contest.entries.values())
        challenger = contest.challenger_key or entries[0].competitor.bot.name_key
        self._rng.shuffle(entries)
        entries.sort(key=strength, reverse=True)
        if contest.format.has_challenger:
            entries.sort(key=lambda entry: entry.competitor.bot.name_key != challenger)
        return [entry.entrant._replace(seed=seed) for seed, entry in enumerate(entries, 1)]


def tournament_over(contest: LiveTournament, spelling: str | None) -> play_pb2.TournamentOver:
    """Under the bot's own spelling if it gave one, so that it need not fold letter case."""
    cancelled = contest.stored.state is State.CANCELLED
    return play_pb2.TournamentOver(tournament=spelling or contest.stored.name, cancelled=cancelled)
