"""Stores results in groups, and only then announces them."""

import asyncio
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import structlog

from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.games.live_game import LiveGame
from hanamikoji.arena.director.ladder.ratings import Ladder
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.writer import Writer
from hanamikoji.game.termination import Termination
from hanamikoji.game.view import side_of
from hanamikoji.store import results
from hanamikoji.store.database import StoreError
from hanamikoji.store.results import Result
from hanamikoji.v1 import game_pb2, play_pb2
from hanamikoji.wire.actions import TERMINATION_NUMBERS

RETRY_SECONDS = 0.5
MOST_PER_COMMIT = 2000

# Authors dispute these. The other forfeits can come by the thousand a second.
_WORTH_LOGGING = (Termination.TIMEOUT, Termination.ABANDONED)

log = structlog.get_logger()


class _Pending(NamedTuple):
    result: Result
    contest: LiveTournament | None
    game: LiveGame | None
    """None for a no-show."""


class Recorder:
    """A result that cannot be stored is kept and tried again.

    Its game holds its bots' places meanwhile, so play stops by itself and the queue is bounded.
    """

    def __init__(
        self,
        writer: Writer,
        roster: Connections,
        dealer: Dealer,
        ladder: Ladder,
        on_progress: Callable[[LiveTournament], object],
    ) -> None:
        self.games_stored: Counter[str] = Counter()
        self.moves_stored = 0
        self._writer = writer
        self._roster = roster
        self._dealer = dealer
        self._ladder = ladder
        self._on_progress = on_progress
        self._queue: list[_Pending] = []
        self._work = asyncio.Event()

    @property
    def backlog(self) -> int:
        return len(self._queue)

    def add(self, result: Result, contest: LiveTournament | None, game: LiveGame | None) -> None:
        self._queue.append(_Pending(result, contest, game))
        self._work.set()

    async def run(self) -> None:
        while True:
            await self._work.wait()
            try:
                async with self._writer.lock:
                    await self._commit()
            except StoreError:
                await asyncio.sleep(RETRY_SECONDS)
            if not self._queue:
                self._work.clear()

    async def _commit(self) -> None:
        # Whatever ends during one commit goes into the next: the slower the disk, the fewer syncs.
        taken = self._queue[:MOST_PER_COMMIT]
        batch = [p for p in taken if not (p.contest and p.contest.stored.state.has_ended)]
        counts = results.Counts()
        if batch:
            counts = await self._writer.write(results.add, [pending.result for pending in batch])
        del self._queue[: len(taken)]

        self._ladder.count(counts)
        for result, _, game in batch:
            self.games_stored[result.termination] += 1
            self.moves_stored += result.moves_0 + result.moves_1
            if game:
                self._announce(game, result)
                self._dealer.release(game)
        for contest in {pending.contest: None for pending in batch if pending.contest}:
            contest.count(counts)
            self._on_progress(contest)
        for pending in batch:
            if pending.game:
                self._dealer.deal_to(*pending.game.players)

    def _announce(self, game: LiveGame, result: Result) -> None:
        termination = Termination(result.termination)
        for seat, player in enumerate(game.players):
            over = play_pb2.GameOver(
                game_id=game.id,
                winner=game_pb2.Side.ValueType(side_of(result.winner, seat)),
                termination=TERMINATION_NUMBERS[termination],
                seed=game.seed,
            )
            self._roster.notify(player, over)
            if seat != result.winner and termination in _WORTH_LOGGING:
                log.info("forfeit", game=game.id, bot=player.bot.name, cause=termination.value)
