"""The streams of workers' slots, and the seats of the hosted bots that play on them."""

from dataclasses import dataclass, field
from math import inf

from hanamikoji.arena import messages
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.host.heartbeat import Heartbeat
from hanamikoji.arena.host.stream import Stream
from hanamikoji.arena.host.table import Table
from hanamikoji.errors import Code, RefusalError
from hanamikoji.game.termination import Termination
from hanamikoji.referee.time_control import TimeLeft
from hanamikoji.v1 import play_pb2, workers_pb2
from hanamikoji.wire.actions import TERMINATIONS_BY_NUMBER
from hanamikoji.wire.events import decision_event
from hanamikoji.wire.slot_events import seat_event, slot_event

# A slot that is stuck may still answer its heartbeats. This is enough for two builds and starts
# on a busy machine.
_LONGEST_WAIT_MS = 2 * 3_600_000
_FORFEITS_OF_A_SLOT = (
    *(Termination.RESIGNED, Termination.ILLEGAL_ACTION),
    *(Termination.CRASH, Termination.HANG, Termination.MEMORY_LIMIT),
)


@dataclass(slots=True, eq=False)
class SlotStream:
    """Unlike a bot's, it never comes back: when it ends, the director takes its work away."""

    id: int
    clock: FairClock
    stream: Stream = field(default_factory=Stream)
    seats: dict[tuple[str, int], "HostedSeat"] = field(default_factory=dict)
    has_game: bool = False
    """From the deal until it has reported."""
    _heartbeat: Heartbeat | None = None
    _answer_due_at: float = inf

    def receive(self, message: messages.ToSlot, heartbeat_ms: int) -> None:
        match message:
            case messages.NotifySlot():
                self.stream.send(message.event)
                if message.needs_answer:
                    self.await_answer()
            case messages.AdmitSlot():
                self.stream.admitted = True
                self._heartbeat = Heartbeat(self.stream, heartbeat_ms, slot_event)
            case messages.DismissSlot():
                self.stream.end(message.code, message.message)

    def await_answer(self, more_ms: int = 0) -> None:
        self._answer_due_at = self.clock.now() + _LONGEST_WAIT_MS + more_ms

    def take(self, request: workers_pb2.WorkRequest) -> bool:
        """Says whether it is for the director. Only the answer that is due ends the wait."""
        kind = request.WhichOneof("event")
        self.stream.has_heard = True
        if kind == "heartbeat":
            if self.clock.now() > self._answer_due_at:
                self.stream.end(Code.UNAVAILABLE, "this slot has been stuck for hours")
            return False
        if kind != "moves":
            if kind in (("report",) if self.has_game else ("verdict", "trouble")):
                self._answer_due_at, self.has_game = inf, False
            return True
        for move in request.moves.moves:
            seat = self.seats.get((move.game_id, move.seat))
            if seat and seat.open_decision_id == move.decision_id:
                self._answer_due_at = inf
                seat.move(move)
        return False

    def close(self) -> None:
        if self._heartbeat:
            self._heartbeat.stop()


def check_request(request: workers_pb2.WorkRequest) -> None:
    """Raises RefusalError, so that a worker's bug ends only its own stream."""
    for move in request.moves.moves:
        is_possible = TERMINATIONS_BY_NUMBER.get(move.forfeit) in _FORFEITS_OF_A_SLOT
        if move.time_used_ms < 0 or (move.HasField("forfeit") and not is_possible):
            raise RefusalError(Code.INVALID_ARGUMENT, "a move has an impossible time or forfeit")


class HostedSeat:
    """A seat whose bot runs on a slot. It keeps no time, so no delay of a worker's is charged."""

    def __init__(
        self, slot: SlotStream, game_id: str, seat: int, table: Table, *, is_told: bool
    ) -> None:
        """A slot that has both seats has the seed, and need not be told how the game goes."""
        self._is_told = is_told
        self._slot = slot
        self._key = game_id, seat
        self._seat = seat
        self._table = table
        self._lag_ms = 0
        self.open_decision_id: int | None = None
        slot.seats[self._key] = self
        slot.has_game = True

    def tell(self, event: bytes) -> None:
        if self._is_told:
            self._slot.stream.send(seat_event(self._seat, event))

    def ask(self, decision_id: int, untimed: bytes, time_left: TimeLeft) -> None:
        self.open_decision_id, self._lag_ms = decision_id, time_left.lag_ms
        self._slot.await_answer(sum(time_left))
        self.tell(decision_event(untimed, time_left.move_ms, time_left.bank_ms))

    def move(self, move: workers_pb2.HostedMove) -> None:
        self.open_decision_id = None
        if move.HasField("forfeit"):
            self._table.resigned(self._seat, TERMINATIONS_BY_NUMBER[move.forfeit])
        else:
            reply = play_pb2.Reply(
                game_id=move.game_id, decision_id=move.decision_id, action=move.action
            )
            # The referee takes the allowance for the network off again. This time has no network.
            self._table.replied(self._seat, reply, move.time_used_ms + self._lag_ms)

    def resume(self, time_left: TimeLeft) -> None:
        """The worker checks its bots' moves, so an illegal one is its own fault."""
        self.close()
        self._slot.stream.end(Code.INVALID_ARGUMENT, "the worker has sent an illegal move")

    def recall(self) -> None:
        raise AssertionError("a hosted bot never changes hosts")

    def close(self) -> None:
        self._slot.seats.pop(self._key, None)
