"""Lets a bot's stream in: checks its hello, enters its tournaments, and welcomes it."""

import structlog

from hanamikoji.arena import messages
from hanamikoji.arena.director.bots.connections import BotConnection, Connections, LiveBot
from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.tournaments.lifecycle import Organiser
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.tournaments.rounds import tournament_over
from hanamikoji.arena.director.writer import Writer
from hanamikoji.errors import BANNED, STORE_AWAY, TOKEN_REPLACED, Code, RefusalError
from hanamikoji.store.database import StoreError
from hanamikoji.v1 import play_pb2
from hanamikoji.wire.events import notice_event

log = structlog.get_logger()


class Admission:
    def __init__(
        self,
        writer: Writer,
        roster: Connections,
        contests: TournamentIndex,
        organiser: Organiser,
        registry: Registry,
        dealer: Dealer,
        send: messages.Send,
    ) -> None:
        self.waiting: dict[tuple[str, int], int] = {}
        """By host and stream id, each bot that has said hello, and has neither left nor got in."""
        self._writer = writer
        self._roster = roster
        self._contests = contests
        self._organiser = organiser
        self._registry = registry
        self._dealer = dealer
        self._send = send
        self._draining_hosts: set[str] = set()

    async def admit(self, host: str, hello: messages.Joined) -> None:
        rival = None
        try:
            async with self._writer.lock:
                rival = self._rival_that_may_be_newer(host, hello)
                if (host, hello.stream_id) in self.waiting and not rival:
                    await self._admit(host, hello)
        except RefusalError as refusal:
            self._send(host, messages.Dismiss(hello.stream_id, refusal.code, refusal.message))
        except StoreError:
            self._send(host, messages.Dismiss(hello.stream_id, Code.UNAVAILABLE, STORE_AWAY))
        finally:
            self.waiting.pop((host, hello.stream_id), None)
        if rival:
            self._send(host, messages.Confirm(hello.stream_id, rival))

    def left(self, host: str, left: messages.Left) -> None:
        self.waiting.pop((host, left.stream_id), None)
        competitor = self._roster.present.get(left.bot_id)
        presence = competitor.presence if competitor else None
        if (
            competitor
            and presence
            and (presence.host, presence.hello.stream_id) == (host, left.stream_id)
        ):
            self._roster.leave(competitor)
            log.info("bot disconnected", bot=competitor.bot.name, games=len(competitor.games))

    def host_draining(self, host: str) -> None:
        self._draining_hosts.add(host)
        for competitor, presence in self._guests_of(host):
            presence.leaving = True
            self._roster.let_go_if_leaving(competitor)

    def host_lost(self, host: str) -> None:
        self._draining_hosts.discard(host)
        self.waiting = {stream: bot for stream, bot in self.waiting.items() if stream[0] != host}
        for competitor, _ in self._guests_of(host):
            self._roster.leave(competitor)

    def _guests_of(self, host: str) -> list[tuple[LiveBot, BotConnection]]:
        present = self._roster.present.values()
        return [
            (bot, bot.presence) for bot in present if bot.presence and bot.presence.host == host
        ]

    def _rival_that_may_be_newer(self, host: str, hello: messages.Joined) -> str | None:
        """Hellos from two hosts can arrive in either order. One that the bot has given up on must
        not replace its live stream, because a bot that is replaced does not come back."""
        presence = self._roster.by_id[hello.bot_id].presence
        if presence is None or presence.host == host or hello.carried_over:
            return None
        rival = f"{presence.host}/{presence.hello.stream_id}"
        return None if rival == hello.outlived else rival

    async def _admit(self, host: str, hello: messages.Joined) -> None:
        competitor = self._roster.by_id[hello.bot_id]
        # The host checked these too, but the admin may have acted since.
        if competitor.bot.token_hash != hello.token_hash:
            raise RefusalError(Code.UNAUTHENTICATED, TOKEN_REPLACED)
        if competitor.bot.banned:
            raise RefusalError(Code.PERMISSION_DENIED, BANNED)
        if hello.carried_over and competitor.presence:
            # Either stream may be a dead one. If this one is alive it comes back, and then wins.
            raise RefusalError(Code.UNAVAILABLE, "the arena has been reorganised: connect again")

        named = {await self._contests.named(name): name for name in hello.tournaments}
        to_enter = [] if hello.carried_over else list(named)
        for contest in to_enter:
            self._organiser.check_entry(contest, competitor)
        version = await self._registry.use_version(competitor, hello.version)
        for contest in to_enter:
            await self._organiser.enter(contest, competitor)
        if (host, hello.stream_id) not in self.waiting:
            return

        self._roster.dismiss(
            competitor, Code.ABORTED, f"'{competitor.bot.name}' has connected again elsewhere"
        )
        self._roster.arrive(
            competitor, BotConnection(host, hello, version, host in self._draining_hosts)
        )
        self._send(host, messages.Admit(hello.stream_id, self._welcome(competitor, named)))
        log.info("bot connected", bot=competitor.bot.name, version=version.label)
        self._dealer.follow(competitor, host)
        self._dealer.deal_to(competitor)
        self._roster.let_go_if_leaving(competitor)

    def _welcome(self, competitor: LiveBot, named: dict[LiveTournament, str]) -> bytes:
        bot, live = competitor.bot, self._contests.live.values()
        welcome = play_pb2.Welcome(
            name=bot.name,
            version=bot.version,
            live_games=[g.started(g.players.index(competitor)) for g in competitor.games.values()],
            live_tournaments=[c.stored.name for c in live if bot.id in c.entries],
            ended_tournaments=[
                tournament_over(c, name) for c, name in named.items() if c.stored.state.has_ended
            ],
        )
        return notice_event(welcome)
