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
from hanamikoji.arena.directing.admission import Admission
from hanamikoji.arena.directing.contest import Contest
from hanamikoji.arena.directing.contests import Contests
from hanamikoji.arena.directing.dealer import Dealer
from hanamikoji.arena.directing.ladder import Ladder
from hanamikoji.arena.directing.ladder_games import LadderGames
from hanamikoji.arena.directing.ledger import Ledger
from hanamikoji.arena.directing.live_game import no_show_result
from hanamikoji.arena.directing.no_shows import no_shows
from hanamikoji.arena.directing.organiser import Organiser
from hanamikoji.arena.directing.recorder import MOST_PER_COMMIT, RETRY_SECONDS, Recorder
from hanamikoji.arena.directing.registry import Registry
from hanamikoji.arena.directing.roster import Roster
from hanamikoji.arena.directing.rounds import Rounds
from hanamikoji.arena.directing.trouble import Trouble
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import RefusalError
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.store import bots, results, tournaments
from hanamikoji.store.database import StoreError
from hanamikoji.store.tournaments import Schedule, State

T = TypeVar("T")

_LOOK_AROUND_SECONDS = 0.1

log = structlog.get_logger()


class Stored(NamedTuple):
    """All that a new director reads. None of it grows with the number of games."""

    bots: list[bots.Bot]
    versions: list[bots.Version]
    schedules: list[Schedule]
    tallies: Tallies

    @staticmethod
    def read(connection: Connection) -> Stored:
        tallies = Tallies()
        for row in results.rated_tallies(connection):
            tallies.add(*row)
        return Stored(*bots.everyone(connection), tournaments.live_schedules(connection), tallies)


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
        self.ledger = ledger = Ledger(resources.database, clock, epoch, step_down)
        self.roster = roster = Roster(stored.bots, stored.versions, clock, send)
        self.contests = contests = Contests(resources.database, roster, workers, clock)
        self.ladder = ladder = Ladder(stored.tallies, roster, workers, clock, settings.ladder.pin)
        self.dealer = dealer = Dealer(roster, clock, settings, send, epoch, resources.seeds)
        self.recorder = Recorder(ledger, roster, dealer, ladder, self.move_on)
        self.rounds = Rounds(ledger, contests, roster, dealer, ladder, workers, resources.rng)
        self.organiser = Organiser(ledger, contests, self.rounds, dealer, clock)
        self.registry = Registry(ledger, roster, clock, settings)
        self.hosts: set[str] = set()
        self._admission = Admission(
            ledger, roster, contests, self.organiser, self.registry, dealer, send
        )
        self._ladder_games = LadderGames(
            roster, dealer, ladder, clock, settings.ladder, resources.rng
        )
        self._resources = resources
        self._send = send
        self._step_down = step_down
        self._tasks: set[asyncio.Task[object]] = set()
        self._moving_on: dict[Contest, asyncio.Task[None]] = {}
        for schedule in stored.schedules:
            contests.add(schedule)
        self._trouble = Trouble(contests, clock, settings.recovery_grace_ms)
        self._trouble.note()
        self._spawn_duty(self.recorder.run())
        self._spawn_duty(self._look_around())
        self._spawn_duty(self._follow_up_failed_writes())
        self._spawn_duty(self._ladder_games.keep_ratings_fresh())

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
                self._trouble.host_reports(host, unwell=message.draining or message.has_outage)
                if message.draining:
                    self._admission.host_draining(host)
            case messages.Goodbye():
                self.lose_host(host)

    def lose_host(self, host: str) -> None:
        log.warning("a node has left the arena", node=host)
        self._trouble.host_lost(host)
        self.hosts.discard(host)
        for other in sorted(self.hosts):
            self._send(other, messages.HostLost(host))
        self._admission.host_lost(host)
        lost = [g for g in self.dealer.live.values() if host in g.hosts and not g.finished]
        self.dealer.abort(lost, "a node of the arena was lost")

    def move_on(self, contest: Contest) -> asyncio.Task[None] | None:
        """Starts the tournament or pairs its next round, if it is time to."""
        if contest not in self._moving_on and self._should_move_on(contest):
            self._moving_on[contest] = self._spawn_duty(self._move_on(contest))
        return self._moving_on.get(contest)

    def _should_move_on(self, contest: Contest) -> bool:
        return contest.awaits_pairings or contest.is_due_to_start(self._resources.clock.wall())

    async def _move_on(self, contest: Contest) -> None:
        # If the database is away or an entrant has just left, the next look around tries again.
        with suppress(StoreError, RefusalError):
            while self._should_move_on(contest):
                if contest.awaits_pairings:
                    await self.rounds.pair_next_round(contest)
                else:
                    await self.rounds.start(contest, by_admin=False)
        del self._moving_on[contest]

    def _finished(self, finished: messages.Finished) -> None:
        game = self.dealer.live.get(finished.game_id)
        if game is None:
            return  # It was aborted while the message was on its way.
        if self._trouble.excuses(game, finished.termination):
            self.dealer.abort([game], "the arena was out of order, so no bot loses on time")
            return
        game.finished = True
        result = game.result(finished, self._resources.clock.wall())
        self.recorder.add(result, game.fixture.contest if game.fixture else None, game)

    async def _look_around(self) -> None:
        while True:
            keeps_bots_waiting = self._admission.waiting and self.ledger.is_stuck
            if self.ledger.failing or keeps_bots_waiting or self._trouble.goes_on:
                self._trouble.note()
            for contest in list(self.contests.live.values()):
                self.move_on(contest)
                if contest.stored.state is State.RUNNING and not self.dealer.stopped:
                    self._declare_no_shows(contest)
            self._ladder_games.deal()
            await asyncio.sleep(_LOOK_AROUND_SECONDS)

    async def _follow_up_failed_writes(self) -> None:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            if self.ledger.failing and not self.recorder.backlog:
                with suppress(StoreError):
                    async with self.ledger.lock:
                        await self.ledger.confirm()

    def _declare_no_shows(self, contest: Contest) -> None:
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
