"""The director's interface: its life on a node, its commands, and what it can be asked."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from hanamikoji.arena import messages, tokens
from hanamikoji.arena.director.admission import Admission
from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.bots.invitations import make_invitations
from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.games.outages import Outages
from hanamikoji.arena.director.games.recorder import Recorder
from hanamikoji.arena.director.games.voiding import games_to_void
from hanamikoji.arena.director.ladder.matchmaker import Matchmaker
from hanamikoji.arena.director.ladder.ratings import Ladder, LadderRow
from hanamikoji.arena.director.timekeeper import Timekeeper
from hanamikoji.arena.director.tournament_runner import TournamentRunner
from hanamikoji.arena.director.tournaments import lifecycle
from hanamikoji.arena.director.tournaments.index import StandingsRow, TournamentIndex
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.watchers import Watchers
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.guard import Guard
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import BANNED, TOKEN_REPLACED, Code
from hanamikoji.names import check_text
from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.store import bots, results, tournaments
from hanamikoji.store.bots import Bot, Version
from hanamikoji.store.tournaments import StoredTournament, Tournament
from hanamikoji.tournaments.states import Transition
from hanamikoji.v1.tournaments_pb2 import TournamentSettings

log = structlog.get_logger()


class StoredArena(NamedTuple):
    """All that a new director reads. None of it grows with the number of games."""

    bots: list[Bot]
    versions: list[Version]
    tournaments: list[StoredTournament]
    tallies: Tallies

    @staticmethod
    def read(connection: Connection) -> StoredArena:
        tallies = Tallies()
        for row in results.rated_tallies(connection):
            tallies.add(*row)
        return StoredArena(*bots.everyone(connection), tournaments.load_live(connection), tallies)


class Status(NamedTuple):
    can_write: bool
    write_failures: int
    games_in_play: int
    games_aborted: int
    results_waiting: int
    games_stored: Mapping[str, int]
    """By termination."""
    moves_stored: int


class Director:
    """Decides who plays whom, and makes every write, for as long as its node holds the lease.

    It has one way to recover from anything: `step_down`, after which a new director reads the
    database afresh, as after a crash. Commands and questions return values, never its parts.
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
        self._connections = connections = Connections(clock, send, self._connection_changed)
        self._tournaments = index = TournamentIndex(
            resources, stored.tournaments, registry.by_id, watchers
        )
        self._dealer = dealer = Dealer(resources, connections, send, epoch)
        self._recorder = recorder = Recorder(
            writer, connections, dealer, clock, self._results_changed
        )
        self._outages = outages = Outages(index, clock, resources.settings.recovery_grace_ms)
        self._ladder = ladder = Ladder(resources, stored.tallies, registry, ladder_changed)
        matchmaker = Matchmaker(resources, connections, dealer, ladder)
        self._runner = runner = TournamentRunner(
            resources, guard, writer, index, connections, dealer, ladder
        )
        self._admission = admission = Admission(
            send, writer, registry, connections, index, dealer, runner
        )
        timekeeper = Timekeeper(
            news, clock, writer, admission, index, dealer, recorder, outages, runner, matchmaker
        )
        for tournament in index.live.values():
            dealer.update_due(tournament.live_pairings)
        outages.record()  # There was no director until now.
        for work in (recorder.run, timekeeper.run, matchmaker.keep_ratings_fresh):
            guard.spawn(work)

    # What the node calls. Each way in passes the guard.

    def run(self, call: Callable[[], Awaitable[None]]) -> None:
        """Every command and question runs here, so a caller that hangs up cannot cut it short."""
        self._guard.spawn(call)

    def receive(self, host: str, message: messages.ToDirector) -> None:
        self._news.set()
        with self._guard:
            match message:
                case messages.Finished():
                    self._game_finished(message)
                case messages.Joined():
                    self._admission.waiting[host, message.stream_id] = message
                    self._guard.spawn(self._admission.decide, host, message)
                case messages.Leaving():
                    self._admission.stream_leaving(host, message)
                case messages.Left():
                    self._stream_closed(host, message)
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
        )

    # Commands. Each is one transaction, and raises RefusalError or StoreError if it fails.

    async def register_bot(self, name: str, invitation: str, request_id: str) -> tuple[Bot, str]:
        """Returns the bot and its token."""
        async with self._writer.transaction() as transaction:
            token = await self._bots.register(transaction, name, invitation, request_id)
        log.info("bot registered", bot=name)
        return self._bots.named(name).stored, token

    async def invite(self, wanted: Sequence[tuple[str, str]], request_id: str) -> list[str]:
        async with self._writer.transaction() as transaction:
            return await make_invitations(transaction, self._resources.database, wanted, request_id)

    async def replace_token(self, name: str) -> str:
        async with self._writer.transaction() as transaction:
            bot, token = self._bots.named(name), tokens.new_token()
            transaction.audit("replace token", bot.stored.name)
            self._bots.change(transaction, bot, token_hash=tokens.hash_of(token), request_hash="")
        self._connections.dismiss(bot, Code.UNAUTHENTICATED, TOKEN_REPLACED)
        return token

    async def ban(self, name: str, reason: str) -> None:
        async with self._writer.transaction() as transaction:
            bot = self._bots.named(name)
            transaction.audit("ban", _with_reason(bot.stored.name, reason))
            self._bots.change(transaction, bot, banned=True)
            for each in self._tournaments.live.values():
                if bot.stored.id in each.entrants:
                    self._runner.change(transaction, each, lifecycle.withdraw(each, bot))
        self._connections.dismiss(bot, Code.PERMISSION_DENIED, BANNED)

    async def unban(self, name: str) -> None:
        async with self._writer.transaction() as transaction:
            bot = self._bots.named(name)
            transaction.audit("unban", bot.stored.name)
            self._bots.change(transaction, bot, banned=False)

    async def void_games(self, game_ids: list[str], bot: str, tournament: str, reason: str) -> int:
        """Returns how many it has made void."""
        selection, which = await games_to_void(self._resources.database, game_ids, bot, tournament)
        voided: list[results.Counts] = []
        async with self._writer.transaction() as transaction:
            transaction.audit("void", _with_reason(which, reason))
            transaction.write(results.void, selection, then=voided.append)
        self._results_changed(*voided)
        self._tournaments.games_voided()
        self._ladder.ratings.discard()
        return voided[0].games

    async def create_tournament(
        self, name: str, settings: TournamentSettings, request_id: str
    ) -> Tournament:
        async with self._writer.transaction() as transaction:
            transaction.audit("tournament create", name)
            await self._tournaments.create(transaction, name, settings, request_id)
        return (await self._tournaments.named(name)).stored

    async def enter(self, name: str, bot_name: str, caller: Caller) -> Tournament:
        bot = self._bots.acted_for(bot_name, caller)
        tournament = await self._tournaments.named(name)
        async with self._writer.transaction() as transaction:
            if caller.is_admin:
                details = f"{bot.stored.name} in {tournament.stored.name}"
                transaction.audit("tournament enter", details)
            self._runner.change(transaction, tournament, lifecycle.enter(tournament, bot))
        return await self._once_advanced(tournament)

    async def withdraw(self, name: str, bot_name: str, caller: Caller) -> Tournament:
        bot = self._bots.acted_for(bot_name, caller)
        tournament = await self._tournaments.named(name)
        async with self._writer.transaction() as transaction:
            if caller.is_admin:
                details = f"{bot.stored.name} from {tournament.stored.name}"
                transaction.audit("tournament withdraw", details)
            self._runner.change(transaction, tournament, lifecycle.withdraw(tournament, bot))
        return tournament.stored

    async def start_tournament(self, name: str) -> Tournament:
        tournament = await self._tournaments.named(name)
        await self._runner.start(tournament, by_admin=True)
        return await self._once_advanced(tournament)

    async def change_state(self, name: str, transition: Transition) -> Tournament:
        """Pauses, resumes or cancels a tournament."""
        tournament = await self._tournaments.named(name)
        async with self._writer.transaction() as transaction:
            transaction.audit(f"tournament {transition.name.lower()}", tournament.stored.name)
            self._runner.change(
                transaction, tournament, lifecycle.change_state(tournament, transition)
            )
        return tournament.stored

    # Questions.

    async def standings(self, name: str) -> tuple[Tournament, list[StandingsRow]]:
        return await self._tournaments.standings(await self._tournaments.named(name))

    async def ladder(self, all_versions: bool, most: int) -> list[LadderRow]:
        return await self._ladder.rows(all_versions, most)

    async def profile(
        self, name: str, most: int
    ) -> tuple[Bot, list[tuple[Version, Rating | None]], bots.Totals]:
        """A bot, its versions with their ratings, and its results. No list exceeds `most`."""
        bot = self._bots.named(name)
        ratings = await self._ladder.ratings.get()
        totals = await self._resources.database.read(bots.totals_of, bot.stored.id, most)
        newest = list(reversed(bot.versions.values()))[:most]
        return bot.stored, [(version, ratings.get(version.id)) for version in newest], totals

    # Messages from the hosts, and what follows from them.

    def _stream_closed(self, host: str, left: messages.Left) -> None:
        self._admission.stream_closed(host, left.stream_id)
        bot = self._bots.by_id[left.bot_id]
        if self._connections.stream_closed(bot, host, left.stream_id):
            games = len(self._dealer.games_of(bot).in_play)
            log.info("bot disconnected", bot=bot.stored.name, games=games)

    def _game_finished(self, finished: messages.Finished) -> None:
        game = self._dealer.in_play.get(finished.game_id)
        if game is None:
            return  # It was aborted while the message was on its way.
        if self._outages.excuses(game, finished.termination):
            self._dealer.abort([game], "the arena was out of order, so no bot loses on time")
        else:
            self._recorder.add_game(game, finished)

    def _host_reports(self, host: str, greeting: messages.Greeting) -> None:
        self._hosts.add(host)
        # A draining host lets no bot reconnect, so for its bots that is an outage.
        self._outages.host_reports(host, has_outage=greeting.draining or greeting.has_outage)
        for bot in self._connections.host_draining(host) if greeting.draining else ():
            self._dealer.dismiss_if_done(bot)

    def _host_lost(self, host: str) -> None:
        log.warning("a node has left the arena", node=host)
        self._outages.host_lost(host)
        self._hosts.discard(host)
        for other in sorted(self._hosts):
            self._send(other, messages.HostLost(host))
        self._admission.host_lost(host)
        self._connections.host_lost(host)
        lost = [g for g in self._dealer.in_play.values() if host in g.hosts and not g.finished]
        self._dealer.abort(lost, "a node of the arena was lost")

    def _results_changed(self, counts: results.Counts) -> None:
        self._ladder.count(counts)
        for tournament in self._tournaments.count(counts):
            self._runner.advance(tournament)

    def _connection_changed(self, bot: LiveBot) -> None:
        self._news.set()
        self._tournaments.connection_changed(bot)

    async def _once_advanced(self, tournament: LiveTournament) -> Tournament:
        """Waits for a start that a command has set off, so that its answer has the first round."""
        if advancing := self._runner.advance(tournament):
            await asyncio.wait([advancing])
        return tournament.stored


def _with_reason(details: str, reason: str) -> str:
    check_text("the reason", reason)
    return f"{details}: {reason}" if reason else details
