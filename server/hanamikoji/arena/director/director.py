"""Puts the director's parts together for one term, and keeps them moving."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

import structlog
from sqlalchemy import Connection

from hanamikoji.arena import messages
from hanamikoji.arena.director.bots.admission import Admission
from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.games.live_game import no_show_result
from hanamikoji.arena.director.games.outages import Outages
from hanamikoji.arena.director.games.recorder import MOST_PER_COMMIT, RETRY_SECONDS, Recorder
from hanamikoji.arena.director.ladder.matchmaker import Matchmaker
from hanamikoji.arena.director.ladder.ratings import Ladder
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.tournaments.lifecycle import Organiser
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.tournaments.no_shows import no_shows
from hanamikoji.arena.director.tournaments.rounds import Rounds
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import RefusalError
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.store import bots, results, tournaments
from hanamikoji.store.database import StoreError
from hanamikoji.store.tournaments import State, StoredTournament

T = TypeVar("T")

_TICK_SECONDS = 0.1

log = structlog.get_logger()


class Stored(NamedTuple):
    """All that a new director reads. None of it grows with the number of games."""

    bots: list[bots.Bot]
    versions: list[bots.Version]
    schedules: list[StoredTournament]
    tallies: Tallies

    @staticmethod
    def read(connection: Connection) -> Stored:
        tallies = Tallies()
        for row in results.rated_tallies(connection):
            tallies.add(*row)
        return Stored(*bots.everyone(connection), tournaments.load_live(connection), tallies)


class Director:
    """It has one way to recover from anything: `step_down`, after which a new one reads the
    database afresh, as after a crash."""

    def __init__(
        self,
        resources: NodeResources,
        stored: Stored,
        epoch: int,
        send: messages.Send,
        step_down: Callable[[], None],
    ) -> None:
        clock, settings, workers = resources.clock, resources.settings, resources.workers
        self.writer = writer = Writer(resources.database, clock, epoch, step_down)
        self.roster = roster = Connections(stored.bots, stored.versions, clock, send)
        self.contests = contests = TournamentIndex(resources.database, roster, workers, clock)
        self.ladder = ladder = Ladder(stored.tallies, roster, workers, clock, settings.ladder.pin)
        self.dealer = dealer = Dealer(roster, clock, settings, send, epoch, resources.seeds)
        self.recorder = Recorder(writer, roster, dealer, ladder, self.advance)
        self.rounds = Rounds(writer, contests, roster, dealer, ladder, workers, resources.rng)
        self.organiser = Organiser(writer, contests, self.rounds, dealer, clock)
        self.registry = Registry(writer, roster, clock, settings)
        self.hosts: set[str] = set()
        self._admission = Admission(
            writer, roster, contests, self.organiser, self.registry, dealer, send
        )
        self._matchmaker = Matchmaker(roster, dealer, ladder, clock, settings.ladder, resources.rng)
        self._resources = resources
        self._send = send
        self._step_down = step_down
        self._tasks: set[asyncio.Task[object]] = set()
        self._advancing: dict[LiveTournament, asyncio.Task[None]] = {}
        for schedule in stored.schedules:
            contests.add(schedule)
        self._outages = Outages(contests, clock, settings.recovery_grace_ms)
        self._outages.note()
        self._spawn_duty(self.recorder.run())
        self._spawn_duty(self._tick())
        self._spawn_duty(self._follow_up_failed_writes())
        self._spawn_duty(self._matchmaker.keep_ratings_fresh())

    def stop(self) -> None:
        self.dealer.stopped = True
        for task in self._tasks:
            task.cancel()

    def spawn(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        """Every change runs here, where a caller that hangs up cannot cut it short."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def receive(self, host: str, message: messages.ToDirector) -> None:
        match message:
            case messages.Finished():
                self._finished(message)
            case messages.Joined():
                self._admission.waiting[host, message.stream_id] = message.bot_id
                self._spawn_duty(self._admission.admit(host, message))
            case messages.Left():
                self._admission.left(host, message)
            case messages.Greeting():
                self.hosts.add(host)
                # A draining host lets no bot back in.
                self._outages.host_reports(host, unwell=message.draining or message.has_outage)
                if message.draining:
                    self._admission.host_draining(host)
            case messages.Goodbye():
                self.lose_host(host)

    def lose_host(self, host: str) -> None:
        log.warning("a node has left the arena", node=host)
        self._outages.host_lost(host)
        self.hosts.discard(host)
        for other in sorted(self.hosts):
            self._send(other, messages.HostLost(host))
        self._admission.host_lost(host)
        lost = [g for g in self.dealer.live.values() if host in g.hosts and not g.finished]
        self.dealer.abort(lost, "a node of the arena was lost")

    def advance(self, contest: LiveTournament) -> asyncio.Task[None] | None:
        """Starts the tournament or pairs its next round, if it is time to."""
        if contest not in self._advancing and self._should_advance(contest):
            self._advancing[contest] = self._spawn_duty(self._advance(contest))
        return self._advancing.get(contest)

    def _should_advance(self, contest: LiveTournament) -> bool:
        return contest.awaits_pairings or contest.is_due_to_start(self._resources.clock.wall())

    async def _advance(self, contest: LiveTournament) -> None:
        # If the database is away or an entrant has just left, the next look around tries again.
        with suppress(StoreError, RefusalError):
            while self._should_advance(contest):
                if contest.awaits_pairings:
                    await self.rounds.pair_next_round(contest)
                else:
                    await self.rounds.start(contest, by_admin=False)
        del self._advancing[contest]

    def _finished(self, finished: messages.Finished) -> None:
        game = self.dealer.live.get(finished.game_id)
        if game is None:
            return  # It was aborted while the message was on its way.
        if self._outages.excuses(game, finished.termination):
            self.dealer.abort([game], "the arena was out of order, so no bot loses on time")
            return
        game.finished = True
        result = game.result(finished, self._resources.clock.wall())
        self.recorder.add(result, game.fixture.contest if game.fixture else None, game)

    async def _tick(self) -> None:
        while True:
            keeps_bots_waiting = self._admission.waiting and self.writer.is_stuck
            if self.writer.failing or keeps_bots_waiting or self._outages.goes_on:
                self._outages.note()
            for contest in list(self.contests.live.values()):
                self.advance(contest)
                if contest.stored.state is State.RUNNING and not self.dealer.stopped:
                    self._declare_no_shows(contest)
            self._matchmaker.deal()
            await asyncio.sleep(_TICK_SECONDS)

    async def _follow_up_failed_writes(self) -> None:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            if self.writer.failing and not self.recorder.backlog:
                with suppress(StoreError):
                    async with self.writer.lock:
                        await self.writer.confirm()

    def _declare_no_shows(self, contest: LiveTournament) -> None:
        clock, room = self._resources.clock, max(0, MOST_PER_COMMIT - self.recorder.backlog)
        arriving = set(self._admission.waiting.values())
        for fixture, number, winner in islice(no_shows(contest, clock.now(), arriving), room):
            game_id = next(self.dealer.game_ids)
            result = no_show_result(game_id, fixture, number, winner, clock.wall())
            self.recorder.add(result, contest, None)

    def _spawn_duty(self, duty: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = self.spawn(duty)
        task.add_done_callback(self._step_down_if_failed)
        return task

    def _step_down_if_failed(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            log.error("the director failed, and starts again from the database", exc_info=error)
            self._step_down()
