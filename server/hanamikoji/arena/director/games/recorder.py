"""Stores results in groups, and only then announces them."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import structlog

from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.games.live_game import LiveGame, no_show_result
from hanamikoji.arena.director.tournaments.live_tournament import (
    LiveEntrant,
    LivePairing,
    LiveTournament,
)
from hanamikoji.arena.director.tournaments.no_shows import no_shows
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.messages import Finished
from hanamikoji.game.termination import Termination
from hanamikoji.game.view import side_of
from hanamikoji.store import results
from hanamikoji.store.database import StoreError
from hanamikoji.store.results import Counts, Result
from hanamikoji.v1 import game_pb2, play_pb2
from hanamikoji.wire.actions import TERMINATION_NUMBERS

_RETRY_SECONDS = 0.5
_MOST_PER_COMMIT = 2000

# Authors dispute these. The other forfeits can come by the thousand a second.
_WORTH_LOGGING = (Termination.TIMEOUT, Termination.ABANDONED)

log = structlog.get_logger()


class _Pending(NamedTuple):
    result: Result
    pairing: LivePairing | None
    game: LiveGame | None
    """None for a no-show."""


@dataclass
class Recorder:
    """The queue of results that are not stored yet. One that cannot be stored is tried again.

    Its game holds its bots' places meanwhile, so play stops by itself and the queue is bounded.
    """

    _writer: Writer
    _connections: Connections
    _dealer: Dealer
    _clock: FairClock
    _on_stored: Callable[[Counts], None]
    _queue: list[_Pending] = field(default_factory=list)
    _work: asyncio.Event = field(default_factory=asyncio.Event)
    games_stored: Counter[str] = field(default_factory=Counter)
    moves_stored: int = 0

    @property
    def backlog(self) -> int:
        return len(self._queue)

    def add_game(self, game: LiveGame, finished: Finished) -> None:
        game.finished = True
        self._queue.append(_Pending(game.result(finished, self._clock.wall()), game.pairing, game))
        self._work.set()

    def add_no_shows(self, tournament: LiveTournament, out_of_grace: list[LiveEntrant]) -> None:
        """Adds at most one commit's worth, since an absent bot may owe millions of games."""
        for pairing, winner in no_shows(tournament, out_of_grace):
            while pairing.has_undealt_games:
                if self.backlog >= _MOST_PER_COMMIT:
                    return
                game_id, number = next(self._dealer.game_ids), self._dealer.take_number(pairing)
                seat = pairing.seating(number).index(winner) if winner else None
                result = no_show_result(game_id, pairing, number, seat, self._clock.wall())
                self._queue.append(_Pending(result, pairing, None))
                self._work.set()

    def retry_failed_write(self) -> None:
        """Has `run` write even with no results, to learn when the database is back."""
        self._work.set()

    async def run(self) -> None:
        while True:
            await self._work.wait()
            try:
                await self._commit()
            except StoreError:
                await asyncio.sleep(_RETRY_SECONDS)
            if not self._queue:
                self._work.clear()

    async def _commit(self) -> None:
        async with self._writer.transaction(urgent=True) as transaction:
            # All that ends during one commit goes into the next, so a slow disk gets fewer syncs.
            taken = self._queue[:_MOST_PER_COMMIT]
            batch = [p for p in taken if not _is_cancelled(p.pairing)]
            transaction.write(results.add, [p.result for p in batch], then=self._on_stored)
        del self._queue[: len(taken)]
        for result, _, game in batch:
            self.games_stored[result.termination] += 1
            self.moves_stored += result.moves_0 + result.moves_1
            if game:
                self._announce(game, result)
                self._dealer.release(game)
        for _, _, game in batch:
            if game:
                self._dealer.deal_to(*game.players)

    def _announce(self, game: LiveGame, result: Result) -> None:
        termination = Termination(result.termination)
        for seat, player in enumerate(game.players):
            over = play_pb2.GameOver(
                game_id=game.id,
                winner=game_pb2.Side.ValueType(side_of(result.winner, seat)),
                termination=TERMINATION_NUMBERS[termination],
                seed=game.seed,
            )
            self._connections.notify(player, over)
            if seat != result.winner and termination in _WORTH_LOGGING:
                log.info("forfeit", game=game.id, bot=player.stored.name, cause=termination.value)


def _is_cancelled(pairing: LivePairing | None) -> bool:
    return pairing is not None and pairing.tournament.stored.state.has_ended
