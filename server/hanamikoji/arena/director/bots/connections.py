"""Which bots are connected, and to which hosts."""

from collections.abc import Callable

import structlog

from hanamikoji.arena import messages
from hanamikoji.arena.director.bots.live_bot import BotConnection, LiveBot
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.errors import Code
from hanamikoji.wire.events import Notice, notice_event

log = structlog.get_logger()


class Connections:
    def __init__(
        self, clock: FairClock, send: messages.Send, on_change: Callable[[LiveBot], None]
    ) -> None:
        self._on_change = on_change
        self.by_bot: dict[LiveBot, BotConnection] = {}
        self._clock = clock
        self._send = send
        self._draining_hosts: set[str] = set()

    def admit(
        self, bot: LiveBot, host: str, hello: messages.Joined, welcome: Notice, *, is_stored: bool
    ) -> BotConnection:
        self.dismiss(bot, Code.ABORTED, replaced(bot))
        bot.past_absences_ms = bot.time_away_ms(self._clock.now())
        connection = BotConnection(host, hello, host in self._draining_hosts, is_stored)
        bot.connection = self.by_bot[bot] = connection
        self._send(host, messages.Admit(hello.stream_id, notice_event(welcome)))
        log.info("bot connected", bot=bot.stored.name, version=hello.version)
        self._on_change(bot)
        return connection

    def notify(self, bot: LiveBot, notice: Notice) -> None:
        if connection := bot.connection:
            event = notice_event(notice)
            self._send(connection.host, messages.Notify(connection.hello.stream_id, event))

    def dismiss(self, bot: LiveBot, code: Code, why: str) -> None:
        if connection := bot.connection:
            self._remove(bot)
            self._send(connection.host, messages.Dismiss(connection.hello.stream_id, code, why))

    def stream_closed(self, bot: LiveBot, host: str, stream_id: int) -> bool:
        """Says whether that was the bot's current stream."""
        current = bot.connection
        if current is None or (current.host, current.hello.stream_id) != (host, stream_id):
            return False
        self._remove(bot)
        return True

    def host_draining(self, host: str) -> list[LiveBot]:
        """Returns the bots that are connected to it."""
        self._draining_hosts.add(host)
        for bot in (bots := self._on(host)):
            self.by_bot[bot].draining = True
        return bots

    def host_lost(self, host: str) -> None:
        self._draining_hosts.discard(host)
        for bot in self._on(host):
            self._remove(bot)

    def _on(self, host: str) -> list[LiveBot]:
        return [bot for bot, connection in self.by_bot.items() if connection.host == host]

    def _remove(self, bot: LiveBot) -> None:
        bot.connection, bot.disconnected_at = None, self._clock.now()
        del self.by_bot[bot]
        self._on_change(bot)


def replaced(bot: LiveBot) -> str:
    return f"'{bot.stored.name}' has connected again elsewhere"
