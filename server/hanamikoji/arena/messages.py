"""What the director and the hosts say to each other.

Between two nodes, messages arrive once and in order, or else one of the nodes is declared lost.
An `event` is an encoded event for a bot's stream.
"""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from hanamikoji.errors import Code
from hanamikoji.game.termination import Termination
from hanamikoji.referee.time_control import TimeLeft


class _Message(msgspec.Struct, array_like=True, tag=True):
    """Between nodes, a message is a JSON list: its class's name, and then its fields in order."""


# From a host to the director.


class Greeting(_Message):
    """The host's first message, which it sends again whenever its condition changes."""

    draining: bool
    has_outage: bool = False
    """It has just been frozen, or cannot reach a node or, if it directs, the database."""


class Goodbye(_Message):
    pass


class Joined(_Message):
    stream_id: int
    bot_id: int
    token_hash: str
    version: str
    capacity: int
    tournaments: list[str]
    ladder: bool
    heartbeat: bool = False
    started_at: int = 0
    """When the bot's program was started, in milliseconds since 1970."""
    carried_over: bool = False
    """The stream has had a welcome already, and has entered its tournaments."""
    outlived: str = ""
    """In answer to Confirm: the rival stream, which had got in while this one was still open."""


class Leaving(_Message):
    """The bot wants no more games. This follows the stream's Joined, also a repeated one."""

    stream_id: int
    bot_id: int
    resign: bool
    restart: bool


class Silence(_Message):
    """How many games the bot has lost on time since it last answered. It follows the Joined."""

    stream_id: int
    bot_id: int
    losses: int


MOST_SILENT_LOSSES = 2


class Left(_Message):
    stream_id: int
    bot_id: int


class Finished(_Message):
    game_id: str
    winner: int | None
    termination: Termination
    forfeit_time_ms: int | None
    rounds: bytes
    """The rounds of an encoded Game."""
    moves: list[int]
    time_used_ms: list[int]
    last_scores: list[bytes]
    """By seat, the event for the round that has ended the game. Empty after a forfeit."""


class SlotOpened(_Message):
    stream_id: int
    token_hash: str


class SlotAnswered(_Message):
    """The slot has finished its trial or its game, or has given it up."""

    stream_id: int
    request: bytes
    """An encoded WorkRequest."""


class SlotClosed(_Message):
    stream_id: int


class Watch(_Message):
    """Asks for one Changed. The topic is a tournament's name key, or one of those below."""

    topic: str


LADDER = "#ladder"
ERASURES = "#erasures"


# From the director to a host.


class Changed(_Message):
    topic: str


class Admit(_Message):
    stream_id: int
    event: bytes


class StandBy(_Message):
    """Welcomes a stream, but leaves the bot's seats with the version that is finishing them."""

    stream_id: int
    event: bytes


class Confirm(_Message):
    """Asks for the stream's Joined again, if it is still open now that its rival has got in."""

    stream_id: int
    rival: str


class Dismiss(_Message):
    stream_id: int
    code: Code
    message: str
    reason: str = ""


class Notify(_Message):
    stream_id: int
    event: bytes


class AdmitSlot(_Message):
    stream_id: int


class NotifySlot(_Message):
    stream_id: int
    event: bytes
    needs_answer: bool


class DismissSlot(_Message):
    stream_id: int
    code: Code
    message: str


class Deal(_Message):
    game_id: str
    seed: bytes
    allowed: TimeLeft
    max_rounds: int
    bot_ids: list[int]
    hosts: list[str]
    serial: int
    """Counts this director's deals."""
    slot_ids: list[int | None]
    """By seat, for a hosted bot: the stream of its slot, which is on the table's host."""


class Announced(_Message):
    """To the host of a seat whose table is elsewhere: its bot has now been told of the game."""

    game_id: str
    serial: int


class Reseat(_Message):
    """A bot has reconnected to another host."""

    game_id: str
    seat: int
    host: str


class Abort(_Message):
    game_id: str


class HostLost(_Message):
    host: str


class Expelled(_Message):
    """The sender has declared the receiver lost, and ignores it under its present address."""


# Between the host that referees a game and the host of one of its seats.


class Relayed(_Message):
    game_id: str
    seat: int


class OpenSeat(Relayed):
    bot_id: int
    after_serial: int
    """It must wait for the Announced of this serial. 0 for a seat that has moved."""


class Tell(Relayed):
    event: bytes


class Ask(Relayed):
    decision_id: int
    untimed: bytes
    time_left: TimeLeft


class Resume(Relayed):
    time_left: TimeLeft


class Recall(Relayed):
    pass


class CloseSeat(Relayed):
    pass


class Replied(Relayed):
    reply: bytes
    elapsed_ms: int


class TimeUp(Relayed):
    decision_id: int
    elapsed_ms: int
    connected: bool


class Resigned(Relayed):
    pass


class Recalled(Relayed):
    decision_id: int
    elapsed_ms: int


# An RPC that only the director can answer, and its answer.


class Caller(NamedTuple):
    is_admin: bool = False
    bot_id: int | None = None
    admin_name: str = ""
    """Empty for the server's own admin token."""
    is_worker: bool = False

    def may_act_for(self, bot_id: int) -> bool:
        return self.is_admin or self.bot_id == bot_id


class Call(_Message):
    call_id: int
    method: str
    request: bytes
    caller: Caller


class CallEnded(_Message):
    call_id: int
    response: bytes = b""
    code: Code | None = None
    message: str = ""
    reason: str = ""
    cpu_us: int = 0
    """What it has cost, so that the caller can be made to pay."""


FromSlot = SlotOpened | SlotAnswered | SlotClosed
ToDirector = Greeting | Goodbye | Joined | Leaving | Silence | Left | Finished | Watch | FromSlot
ToSlot = AdmitSlot | NotifySlot | DismissSlot
ToSeat = OpenSeat | Tell | Ask | Resume | Recall | CloseSeat
ToTable = Replied | TimeUp | Resigned | Recalled
ToStream = Admit | StandBy | Confirm | Dismiss | Notify
ToHost = ToStream | ToSlot | Deal | Announced | Reseat | Abort | HostLost | ToSeat | ToTable
ToCaller = CallEnded | Changed
Message = ToDirector | ToHost | Expelled | Call | ToCaller

# Takes the other node's address, and the message.
Send = Callable[[str, Message], None]
