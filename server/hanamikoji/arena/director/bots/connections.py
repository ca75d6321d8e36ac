"""Every registered bot, and where it is connected."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hanamikoji.arena import messages
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.errors import Code
from hanamikoji.names import name_key, unknown_name
from hanamikoji.store.bots import Bot, Version
from hanamikoji.wire.events import Notice, notice_event

if TYPE_CHECKING:
    from hanamikoji.arena.director.games.live_game import LiveGame
    from hanamikoji.arena.director.tournaments.live_tournament import LivePairing


@dataclass(slots=True)
class BotConnection:
    host: str
    hello: messages.Joined
    version: Version
    leaving: bool = False
    """Its host is draining, so it gets no new games there."""


class LiveBot:
    __slots__ = ("bot", "due", "games", "left_at", "presence", "versions")

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self.versions: dict[str, Version] = {}
        self.presence: BotConnection | None = None
        self.left_at: int | None = None
        self.games: dict[str, LiveGame] = {}
        self.due: dict[LivePairing, LiveBot] = {}
        """Its fixtures that have a game to deal now, each with the opponent."""

    @property
    def is_free(self) -> bool:
        presence = self.presence
        return (
            presence is not None
            and len(self.games) < presence.hello.capacity
            and not presence.leaving
        )

    def shares_owner_with(self, other: LiveBot) -> bool:
        return bool(self.bot.owner) and self.bot.owner.casefold() == other.bot.owner.casefold()


class Connections:
    def __init__(
        self,
        bots: Iterable[Bot],
        versions: Iterable[Version],
        clock: FairClock,
        send: messages.Send,
    ) -> None:
        self.by_id: dict[int, LiveBot] = {}
        self.by_key: dict[str, LiveBot] = {}
        self.versions: dict[int, Version] = {}
        self.present: dict[int, LiveBot] = {}
        self._clock = clock
        self._send = send
        for bot in bots:
            self.add(bot)
        for version in versions:
            self.add_version(version)

    def add(self, bot: Bot) -> None:
        self.by_id[bot.id] = self.by_key[bot.name_key] = LiveBot(bot)

    def add_version(self, version: Version) -> None:
        self.versions[version.id] = self.by_id[version.bot_id].versions[version.label] = version

    def named(self, name: str) -> LiveBot:
        competitor = self.by_key.get(name_key(name))
        if competitor is None:
            raise unknown_name("bot", name)
        return competitor

    def arrive(self, competitor: LiveBot, presence: BotConnection) -> None:
        competitor.presence = presence
        self.present[competitor.bot.id] = competitor

    def leave(self, competitor: LiveBot) -> None:
        competitor.presence = None
        competitor.left_at = self._clock.now()
        del self.present[competitor.bot.id]

    def dismiss(self, competitor: LiveBot, code: Code, why: str) -> None:
        if presence := competitor.presence:
            self.leave(competitor)
            self._send(presence.host, messages.Dismiss(presence.hello.stream_id, code, why))

    def let_go_if_leaving(self, competitor: LiveBot) -> None:
        if competitor.presence and competitor.presence.leaving and not competitor.games:
            self.dismiss(competitor, Code.UNAVAILABLE, "this node is stopping: connect again")

    def notify(self, competitor: LiveBot, notice: Notice) -> None:
        if presence := competitor.presence:
            event = notice_event(notice)
            self._send(presence.host, messages.Notify(presence.hello.stream_id, event))
