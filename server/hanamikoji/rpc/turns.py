"""Keeps all work that is not play to a small share of the server's time."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.rates import Rates
from hanamikoji.cpu_meter import CpuMeter

T = TypeVar("T")
Work = Callable[[], Coroutine[Any, Any, T]]

# Shares of one core, and the seconds of CPU that may be saved up.
_SHARE_OF_ONE = 0.15
_SHARE_OF_ALL = 0.3
_BURST_SECONDS = 0.2
# What gRPC spends outside the work that we can measure: on a call, and on a message of a stream.
CALL_SECONDS = 0.001
MESSAGE_SECONDS = 0.00025


class Turns:
    """Runs the work in each line one piece at a time, and has its payer rest for what it cost.

    So however many calls a caller makes, and however costly, only one of them competes with play.
    A payer may have several lines, so that its calls do not queue behind its streams.
    """

    def __init__(self, clock: FairClock, has_games: Callable[[], bool]) -> None:
        self._has_games = has_games
        self._lines = WeakValueDictionary[Hashable, asyncio.Lock]()
        self._of_one = Rates(_BURST_SECONDS, _SHARE_OF_ONE, clock)
        self._of_all = Rates(_BURST_SECONDS, _SHARE_OF_ALL, clock)
        self._line_of_all = asyncio.Lock()
        self._running: set[asyncio.Task[Any]] = set()

    async def run(
        self, payer: str, line: Hashable, work: Work[T], overhead: float = CALL_SECONDS
    ) -> T:
        """Work that has begun is finished and paid for, even if its caller hangs up."""
        lock = self._lines.setdefault((payer, line), asyncio.Lock())
        await lock.acquire()
        try:
            await self._of_one.wait_for(payer)
            async with self._line_of_all:
                await self._of_all.wait_for(None)
                self._charge(payer, overhead)
        except BaseException:
            lock.release()
            raise

        def settle(task: asyncio.Task[T]) -> None:
            self._running.remove(task)
            self._charge(payer, meter.seconds)
            lock.release()
            if not task.cancelled():
                task.exception()  # If the caller has gone, nobody else would look.

        meter = CpuMeter()
        task = asyncio.create_task(meter.run(work()))
        self._running.add(task)
        task.add_done_callback(settle)
        await asyncio.wait([task])
        return task.result()

    def _charge(self, payer: str, seconds: float) -> None:
        if self._has_games():  # Otherwise there is no play to make room for.
            self._of_one.charge(payer, seconds)
            self._of_all.charge(None, seconds)
