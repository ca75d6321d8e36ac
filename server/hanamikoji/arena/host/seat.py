"""How a table and its seats call each other, and the local seat, which times its bot."""

from __future__ import annotations

from math import inf
from typing import Protocol

from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.host.stream import Stream
from hanamikoji.referee.time_control import TimeLeft
from hanamikoji.v1 import play_pb2
from hanamikoji.wire.events import decision_event

# The clock stops while a new stream waits to be let in. Without a limit, a bot could keep it
# stopped by saying hello again and again.
_FREE_ARRIVALS_PER_MOVE = 3


class Seat(Protocol):
    """A bot, as its table sees it."""

    def tell(self, event: bytes) -> None: ...

    def ask(self, decision_id: int, untimed: bytes, time_left: TimeLeft) -> None:
        """Sends a decision and starts the stopwatch."""

    def resume(self, time_left: TimeLeft) -> None:
        """Starts the stopwatch again, after an illegal reply has stopped it."""

    def recall(self) -> None:
        """Closes the seat, which reports the time that its open decision has taken."""

    def close(self) -> None: ...


class TableSide(Protocol):
    """A table, as its seats see it."""

    def replied(self, seat: int, reply: play_pb2.Reply, elapsed_ms: int) -> None: ...

    def time_up(self, seat: int, decision_id: int, elapsed_ms: int, connected: bool) -> None: ...

    def resigned(self, seat: int) -> None: ...

    def recalled(self, seat: int, decision_id: int, elapsed_ms: int) -> None: ...


class HostedBot:
    """One bot on this host: its stream, if it has one, and its seats, which outlive streams."""

    __slots__ = ("_clock", "_held_at", "_held_ms", "arriving", "free_arrivals", "seats", "stream")

    def __init__(self, clock: FairClock) -> None:
        self.stream: Stream | None = None
        self.arriving: set[Stream] = set()
        self.free_arrivals = _FREE_ARRIVALS_PER_MOVE
        self.seats: dict[str, LocalSeat] = {}
        self._clock = clock
        self._held_at: int | None = None
        self._held_ms = 0

    def now(self) -> int:
        """The bot's own time, which stops while it waits for the server to let it back in."""
        return (self._clock.now() if self._held_at is None else self._held_at) - self._held_ms

    def begin_waiting(self, stream: Stream) -> None:
        """Whether or not it has a stream already: that one may have died unnoticed."""
        if self.seats:
            if not self.free_arrivals:
                return
            self.free_arrivals -= 1
        self.arriving.add(stream)
        if self._held_at is None:
            self._held_at = self._clock.now()

    def end_waiting(self, stream: Stream) -> None:
        self.arriving.discard(stream)
        if not self.arriving and self._held_at is not None:
            self._held_ms += self._clock.now() - self._held_at
            self._held_at = None


class LocalSeat:
    """A seat whose bot connects to this node. Only this node measures that bot's time."""

    __slots__ = (
        "_asked_at",
        "_bot",
        "_decision_id",
        "_game_id",
        "_overdue",
        "_seat",
        "_time_left",
        "_untimed",
        "safe_until",
        "table",
    )

    def __init__(self, bot: HostedBot, game_id: str, seat: int, table: TableSide) -> None:
        self.table = table
        self._bot = bot
        self._game_id = game_id
        self._seat = seat
        self._decision_id = 0
        self._untimed = b""
        self._time_left = TimeLeft(0, 0, 0)
        self._asked_at: int | None = None  # None while the stopwatch is stopped.
        self._overdue = False
        self.safe_until: float = inf
        """Before this time on the fair clock, `check_time` would find nothing."""
        bot.seats[game_id] = self

    def tell(self, event: bytes) -> None:
        if self._bot.stream is not None:
            self._bot.stream.send(event)

    def ask(self, decision_id: int, untimed: bytes, time_left: TimeLeft) -> None:
        self._decision_id = decision_id
        self._untimed = untimed
        self.resume(time_left)
        self.tell(decision_event(untimed, time_left.move_ms, time_left.bank_ms))

    def resume(self, time_left: TimeLeft) -> None:
        self._time_left = time_left
        self._overdue = False
        self._asked_at = self._bot.now()
        self.safe_until = self._asked_at + sum(time_left)

    def recall(self) -> None:
        self.close()
        self.table.recalled(self._seat, self._decision_id, self._stop())

    def close(self) -> None:
        self._bot.seats.pop(self._game_id, None)

    def repeat_decision(self) -> None:
        if self._asked_at is not None:
            left = self._time_left.after(self._bot.now() - self._asked_at)
            self.tell(decision_event(self._untimed, left.move_ms, left.bank_ms))

    def reply(self, reply: play_pb2.Reply) -> bool:
        """Passes a reply on to the table, and says whether one was awaited."""
        awaited = self._asked_at is not None and reply.decision_id == self._decision_id
        self.table.replied(self._seat, reply, self._stop() if awaited else 0)
        return awaited

    def resign(self) -> None:
        self.table.resigned(self._seat)

    def check_time(self) -> None:
        if self._asked_at is None or self._time_left.covers(self._bot.now() - self._asked_at):
            return
        # Wait for a second check, so that a reply that has already arrived is read first.
        if self._overdue:
            connected = self._bot.stream is not None
            self.table.time_up(self._seat, self._decision_id, self._stop(), connected)
        self._overdue = True

    def _stop(self) -> int:
        asked_at, self._asked_at, self.safe_until = self._asked_at, None, inf
        self._bot.free_arrivals = _FREE_ARRIVALS_PER_MOVE
        return 0 if asked_at is None else self._bot.now() - asked_at
