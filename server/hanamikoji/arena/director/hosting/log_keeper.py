"""Stores what hosted bots have printed."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.games.live_game import LiveGame
from hanamikoji.arena.director.hosting.texts import end_of, one_line
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.store import game_logs
from hanamikoji.store.database import StoreError
from hanamikoji.store.game_logs import GameLog
from hanamikoji.v1.workers_pb2 import HostedGameReport

_SECONDS_BETWEEN_SAVES = 0.5


@dataclass
class LogKeeper:
    """No result depends on a log, so one that cannot be stored is dropped."""

    _writer: Writer
    _bots: Registry
    _clock: FairClock
    _unsaved: list[GameLog] = field(default_factory=list)
    _work: asyncio.Event = field(default_factory=asyncio.Event)

    def add(self, game: LiveGame, report: HostedGameReport) -> None:
        for seat, version in enumerate(game.versions):
            sent = next((each for each in report.logs if each.seat == seat), None)
            if sent and game.submissions[seat] and game.finished:
                texts, now = (one_line(sent.fault), end_of(sent.output)), self._clock.wall()
                self._unsaved.append(GameLog(version.bot_id, version.id, game.id, now, *texts))
                self._work.set()

    async def keep_saving(self) -> None:
        while True:
            await self._work.wait()
            with suppress(StoreError):
                async with self._writer.transaction() as transaction:
                    self._work.clear()
                    taken, self._unsaved, bots = self._unsaved, [], self._bots.by_id
                    if logs := [each for each in taken if not bots[each.bot_id].stored.erased]:
                        transaction.write(game_logs.add, logs)
            await asyncio.sleep(_SECONDS_BETWEEN_SAVES)
