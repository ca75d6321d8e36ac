"""The director's interface: how a node starts and stops it, its commands and its queries."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import NamedTuple

import structlog
from msgspec.structs import replace
from sqlalchemy import Connection

from hanamikoji.arena import messages
from hanamikoji.arena.director.admission import Admission
from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.bots.last_seen import LastSeen
from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.bots.submission_index import SubmissionIndex
from hanamikoji.arena.director.commands.admins import AdminCommands
from hanamikoji.arena.director.commands.arena import ArenaCommands
from hanamikoji.arena.director.commands.bots import BotCommands
from hanamikoji.arena.director.commands.results import Redone, ResultCommands
from hanamikoji.arena.director.commands.submissions import SubmissionCommands
from hanamikoji.arena.director.commands.tournaments import TournamentCommands
from hanamikoji.arena.director.commands.workers import WorkerCommands
from hanamikoji.arena.director.games.appeals import Appeal
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.games.outages import Outages
from hanamikoji.arena.director.games.present_opponents import PresentOpponent, present_opponents
from hanamikoji.arena.director.games.recorder import Recorder
from hanamikoji.arena.director.hosting.ladder_games import LadderGames
from hanamikoji.arena.director.hosting.log_keeper import LogKeeper
from hanamikoji.arena.director.hosting.scheduler import Scheduler
from hanamikoji.arena.director.hosting.slots import Slots
from hanamikoji.arena.director.hosting.tournament_games import TournamentGames
from hanamikoji.arena.director.hosting.trials import Trials
from hanamikoji.arena.director.ladder.ladder import Ladder, LadderRow
from hanamikoji.arena.director.ladder.matchmaker import Matchmaker
from hanamikoji.arena.director.timekeeper import Timekeeper
from hanamikoji.arena.director.tournament_runner import TournamentRunner
from hanamikoji.arena.director.tournaments.index import (
    Placing,
    Standings,
    TournamentIndex,
)
from hanamikoji.arena.director.tournaments.lifecycle import is_open_to_any_bot
from hanamikoji.arena.director.watchers import Watchers
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.guard import Guard
from hanamikoji.arena.lookups import unknown_submission
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.resources import NodeResources
from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.store import arena_texts, bots, forfeits, seasons, submissions, tournaments, workers
from hanamikoji.store.bots import Bot, Version
from hanamikoji.store.seasons import PastRating, Season
from hanamikoji.store.submissions import State, Submission
from hanamikoji.store.totals import Totals, totals_of
from hanamikoji.store.tournaments import StoredTournament
from hanamikoji.store.workers import Worker

__all__ = ["Appeal", "Director", "Redone", "StoredArena"]

_RECENT_PLACINGS = 5
_RECENT_FORFEITS = 10
_PRESENT_OPPONENTS = 10

log = structlog.get_logger()


class StoredArena(NamedTuple):
    """What a new director reads from the database. It does not grow with the number of games."""

    bots: list[Bot]
    versions: list[Version]
    tournaments: list[StoredTournament]
    seasons: list[Season]
    tallies: Tallies
    """The current season's tallies."""
    unsaved: list[int]
    """The versions whose ratings the last director did not get to add to the history."""
    submissions: list[Submission]
    workers: list[Worker]

    @staticmethod
    def read(connection: Connection) -> StoredArena:
        every = [season for _, season in seasons.page(connection, None, None)]
        tallies = seasons.rated_tallies(connection, every[-1].id)
        unsaved = seasons.unsaved_version_ids(connection, every[-1].id)
        live = tournaments.load_live(connection)
        hosting = submissions.kept(connection), workers.everyone(connection)
        return StoredArena(*bots.everyone(connection), live, every, tallies, unsaved, *hosting)


class Profile(NamedTuple):
    bot: Bot
    versions: list[tuple[Version, Rating | None]]
    totals: Totals
    history: list[PastRating]
    live_tournaments: list[str]
    online: bool
    ladder_paused: bool
    last_seen_at: int
    placings: list[Placing]
    forfeits: list[bytes]
    """Each is an encoded Game."""
    lag_allowance_ms: int
    hosted: tuple[Submission, Version] | None
    present_opponents: list[PresentOpponent]


class Introduction(NamedTuple):
    """The fields of GetArenaResponse."""

    title: str
    announcement: str
    needs_invitation: bool
    takes_submissions: bool
    has_ladder_games: bool
    tournaments_to_enter: list[str]


class Status(NamedTuple):
    can_write: bool
    write_failures: int
    games_in_play: int
    games_aborted: int
    results_waiting: int
    games_stored: Mapping[str, int]
    """By termination."""
    moves_stored: int
    slots: int


class Director:
    """Decides who plays whom and makes every write, while its node is the leader.

    One node makes all writes, under one lock. So a bot's limit on games, the priority of
    tournaments over the ladder and the order of writes need no agreement between nodes. In return,
    the director's cost per game limits a cluster, and losing the leader aborts every game in play.

    The database is the source of truth, and there is only one way to recover. If the director loses
    the lease, cannot tell whether a commit succeeded, or hits a bug, it calls `step_down`. A new
    director then reads the database again, as after a crash.

    Its commands are the methods of `admins`, `arena`, `bots`, `submissions`, `workers`,
    `tournaments` and `results`. Commands and queries return values, never the director's own
    objects.
    """

    def __init__(
        self,
        resources: NodeResources,
        stored: StoredArena,
        epoch: int,
        send: messages.Send,
        step_down: Callable[[], None],
    ) -> None:
        clock = resources.clock
        self._resources = resources
        self._send = send
        self._hosts: set[str] = set()
        self._guard = guard = Guard(step_down)
        self._news = news = asyncio.Event()
        self._watchers = watchers = Watchers(send)
        ladder_changed = partial(watchers.tell, messages.LADDER)
        self._writer = writer = Writer(resources, epoch, step_down, news.set)
        self._bots = registry = Registry(resources, stored.bots, stored.versions, ladder_changed)
        self._connections = connections = Connections(
            clock, send, self._connection_changed, self._admit_successor
        )
        self._last_seen = last_seen = LastSeen(resources, writer, connections)
        self._tournaments = index = TournamentIndex(
            resources, stored.tournaments, registry.by_id, registry.versions, watchers
        )
        self._submissions = submitted = SubmissionIndex(
            stored.submissions, registry.by_id, index.bot_changed
        )
        self._dealer = dealer = Dealer(resources, connections, send, epoch)
        self._outages = outages = Outages(index, clock, resources.settings.recovery_grace_ms)
        self._ladder = ladder = Ladder(
            resources, stored.seasons, stored.tallies, registry, ladder_changed
        )
        matchmaker = Matchmaker(resources, connections, dealer, ladder)
        runner = TournamentRunner(resources, guard, writer, index, connections, dealer, ladder)
        self._recorder = recorder = Recorder(
            writer, registry, submitted, index, dealer, clock, ladder.season_id_at, runner.count
        )
        self._admission = admission = Admission(
            send, writer, registry, connections, index, dealer, runner
        )
        self._slots = slots = Slots(stored.workers, send)
        logs = LogKeeper(writer, registry, clock)
        self._scheduler = scheduler = Scheduler(
            *(clock, send, registry, dealer, slots),
            Trials(resources, guard, send, writer, registry, submitted),
            TournamentGames(dealer, submitted, slots),
            LadderGames(resources, dealer, matchmaker, submitted, slots),
            logs,
            clock.now() + resources.settings.recovery_grace_ms,
        )
        timekeeper = Timekeeper(
            *(news, clock, writer, admission, connections, index),
            *(dealer, recorder, outages, runner, scheduler, matchmaker),
        )
        self.admins = AdminCommands(resources, writer)
        self.arena = ArenaCommands(writer)
        self.bots = BotCommands(
            resources, writer, registry, submitted, connections, index, dealer, runner, watchers
        )
        self.submissions = SubmissionCommands(resources, writer, registry, submitted, index, slots)
        self.workers = WorkerCommands(resources, writer, slots, scheduler)
        self.tournaments = TournamentCommands(resources, writer, registry, index, runner)
        self.results = ResultCommands(resources, writer, registry, index, dealer, ladder, runner)
        for tournament in index.live.values():
            dealer.update_due(tournament.live_pairings)
        outages.record()  # The time without a leader counts as an outage.
        for work in (
            recorder.run,
            timekeeper.run,
            matchmaker.keep_ratings_fresh,
            last_seen.keep_saving,
            logs.keep_saving,
        ):
            guard.spawn(work)
        guard.spawn(ladder.keep_past_ratings, writer, stored.unsaved)

    # Called by the node. Every entry point runs inside the guard.

    def run(self, call: Callable[[], Awaitable[None]]) -> None:
        """Runs a command or query in its own task, so a caller that hangs up cannot cancel it."""
        self._guard.spawn(call)

    def receive(self, host: str, message: messages.ToDirector) -> None:
        self._news.set()
        with self._guard:
            match message:
                case messages.Finished():
                    self._game_finished(message)
                case messages.Joined():
                    self._stream_opened(host, message)
                case messages.Silence():
                    self._admission.stream_silent(host, message)
                case messages.Leaving():
                    self._admission.stream_leaving(host, message)
                case messages.Left():
                    self._stream_closed(host, message)
                case messages.SlotOpened() | messages.SlotAnswered() | messages.SlotClosed():
                    self._scheduler.receive(host, message)
                case messages.Greeting():
                    self._host_reports(host, message)
                case messages.Watch():
                    self._watchers.add(message.topic, host)
                case messages.Goodbye():
                    self._host_lost(host)

    def stop_dealing(self) -> None:
        self._dealer.stopped = True

    def stop(self) -> None:
        self.stop_dealing()
        self._guard.stop()

    @property
    def status(self) -> Status:
        writer, dealer, recorder = self._writer, self._dealer, self._recorder
        return Status(
            can_write=not writer.failing,
            write_failures=writer.failures,
            games_in_play=len(dealer.in_play),
            games_aborted=dealer.games_aborted,
            results_waiting=recorder.backlog,
            games_stored=recorder.games_stored,
            moves_stored=recorder.moves_stored,
            slots=len(self._slots.by_stream),
        )

    # Queries.

    async def introduction(self, most_tournaments: int) -> Introduction:
        settings = self._resources.settings
        texts = await self._resources.database.read(arena_texts.by_name)
        to_enter = filter(is_open_to_any_bot, self._tournaments.live.values())
        return Introduction(
            title=texts.get("title", ""),
            announcement=texts.get("announcement", ""),
            needs_invitation=settings.registration == "invitation",
            takes_submissions=bool(self._slots.workers),
            has_ladder_games=bool(settings.ladder.burst or settings.ladder.games_per_minute),
            tournaments_to_enter=[each.stored.name for each in to_enter][:most_tournaments],
        )

    async def standings(self, name: str) -> Standings:
        return await self._tournaments.standings(await self._tournaments.named(name))

    async def ladder(self, season: str, most: int, **which: bool) -> list[LadderRow]:
        return await self._ladder.rows(season, most, **which)

    async def submission(self, caller: Caller, id: int) -> tuple[Submission, str, str]:
        """Returns the submission, its bot's name, and the output of its trial."""
        found = await self._resources.database.read(submissions.with_output, id)
        if found is None or not caller.may_act_for(found[0].bot_id):
            raise unknown_submission(id)
        submission, output = found
        return submission, self._bots.by_id[submission.bot_id].stored.name, output

    def waiting_submissions(self) -> int:
        return sum(each.state is State.WAITING for each in self._submissions.by_id.values())

    def erasures(self) -> int:
        return sum(bot.stored.erased for bot in self._bots.by_id.values())

    async def profile(self, caller: Caller, name: str, most: int) -> Profile:
        """An empty name means the caller's own bot. No list is longer than `most`."""
        is_own = caller.bot_id is not None and not name
        bot = self._bots.acted_for(name, caller) if is_own else self._bots.named(name)
        ratings, read = await self._ladder.season.ratings.get(), self._resources.database.read
        totals = await read(totals_of, bot.stored.id, most)
        history = await read(seasons.ratings_of, bot.stored.id, most)
        newest = list(reversed(bot.versions.values()))[:most]
        versions = [(version, ratings.get(version.id)) for version in newest]
        entered = [each.stored.name for each in self._tournaments.entered_by(bot)[:most]]
        return Profile(
            *(bot.stored, versions, totals, history, entered),
            last_seen_at=await self._last_seen.of(bot),
            placings=await self._tournaments.recent_placings(bot, _RECENT_PLACINGS),
            forfeits=await read(forfeits.latest_of, bot.stored.id, _RECENT_FORFEITS),
            online=bot.connection is not None,
            ladder_paused=bot.connection is not None and bot.connection.is_ladder_paused,
            lag_allowance_ms=self._resources.settings.lag_allowance,
            hosted=(own, bot.version_of(own)) if (own := bot.submissions.playing) else None,
            present_opponents=present_opponents(self._dealer, bot)[:_PRESENT_OPPONENTS],
        )

    # Handlers for the hosts' messages.

    def _stream_opened(self, host: str, hello: messages.Joined) -> None:
        self._admission.waiting[host, hello.stream_id] = hello
        self._guard.spawn(self._admission.decide, host, hello)

    def _admit_successor(self, host: str, hello: messages.Joined) -> None:
        self._stream_opened(host, replace(hello, carried_over=True))

    def _stream_closed(self, host: str, left: messages.Left) -> None:
        self._admission.stream_closed(host, left.stream_id)
        bot = self._bots.by_id[left.bot_id]
        if self._connections.stream_closed(bot, host, left.stream_id):
            games = len(self._dealer.games_of(bot).in_play)
            log.info("bot disconnected", bot=bot.stored.name, games=games)
        # If the stream was its successor, the old version can play again.
        self._dealer.deal_to(bot)

    def _game_finished(self, finished: messages.Finished) -> None:
        game = self._dealer.in_play.get(finished.game_id)
        if game is None:
            return  # It was aborted while the message was on its way.
        if self._outages.excuses(game, finished):
            self._dealer.abort([game], "the arena had an outage, so no bot loses on time")
        else:
            self._recorder.add_game(game, finished)

    def _host_reports(self, host: str, greeting: messages.Greeting) -> None:
        self._hosts.add(host)
        # A draining host does not let bots reconnect, so that counts as an outage.
        self._outages.host_reports(host, has_outage=greeting.draining or greeting.has_outage)
        if greeting.draining:
            self._scheduler.host_draining(host)
            for bot in self._connections.host_draining(host):
                self._dealer.dismiss_if_done(bot)

    def _host_lost(self, host: str) -> None:
        log.warning("a node has left the arena", node=host)
        self._outages.host_lost(host)
        self._hosts.discard(host)
        for other in sorted(self._hosts):
            self._send(other, messages.HostLost(host))
        self._admission.host_lost(host)
        without_successors = self._connections.host_lost(host)
        lost = [g for g in self._dealer.in_play.values() if host in g.hosts and not g.finished]
        self._dealer.abort(lost, "a node of the arena was lost")
        self._scheduler.host_lost(host)
        self._dealer.deal_to(*without_successors)

    def _connection_changed(self, bot: LiveBot) -> None:
        self._news.set()
        self._last_seen.update(bot)
        self._tournaments.bot_changed(bot)
