"""What the director and the hosts say to each other.

Between two nodes, messages arrive once and in order, or else one of the nodes is declared lost.
An `event` is an encoded event for a bot's stream.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hanamikoji.errors import Code
from hanamikoji.game.termination import Termination
from hanamikoji.referee.time_control import TimeLeft

# From a host to the director.


@dataclass(slots=True)
class Greeting:
    """The host's first message, which it sends again whenever its condition changes."""

    draining: bool
    has_outage: bool = False
    """It has just been frozen, or is out of touch with a node or, if it directs, the database."""


@dataclass(slots=True)
class Goodbye:
    pass


@dataclass(slots=True)
class Joined:
    stream_id: int
    bot_id: int
    token_hash: str
    version: str
    capacity: int
    tournaments: list[str]
    ladder: bool
    carried_over: bool = False
    """The stream was admitted before, by an earlier director or before its host was lost."""
    outlived: str = ""
    """Set in answer to Confirm."""


@dataclass(slots=True)
class Left:
    stream_id: int
    bot_id: int


@dataclass(slots=True)
class Finished:
    game_id: str
    winner: int | None
    termination: Termination
    forfeit_time_ms: int | None
    rounds: bytes
    """The rounds of an encoded Game."""
    moves: list[int]
    time_used_ms: list[int]


# From the director to a host.


@dataclass(slots=True)
class Admit:
    stream_id: int
    event: bytes


@dataclass(slots=True)
class Confirm:
    """Asks for the stream's Joined again, if it is still open now that its rival has got in."""

    stream_id: int
    rival: str


@dataclass(slots=True)
class Dismiss:
    stream_id: int
    code: Code
    message: str


@dataclass(slots=True)
class Notify:
    stream_id: int
    event: bytes


@dataclass(slots=True)
class Deal:
    game_id: str
    seed: bytes
    allowed: TimeLeft
    max_rounds: int
    bot_ids: list[int]
    hosts: list[str]
    serial: int
    """Counts this director's deals."""


@dataclass(slots=True)
class Announced:
    """To the host of a seat whose table is elsewhere: its bot has now been told of the game."""

    game_id: str
    serial: int


@dataclass(slots=True)
class Reseat:
    """A bot has reconnected to another host."""

    game_id: str
    seat: int
    host: str


@dataclass(slots=True)
class Abort:
    game_id: str


@dataclass(slots=True)
class HostLost:
    host: str


@dataclass(slots=True)
class Expelled:
    """The sender has declared the receiver lost, and ignores it under its present address."""


# Between the host that referees a game and the host of one of its seats.


@dataclass(slots=True)
class Relayed:
    game_id: str
    seat: int


@dataclass(slots=True)
class OpenSeat(Relayed):
    bot_id: int
    after_serial: int
    """It must wait for the Announced of this serial. 0 for a seat that has moved."""


@dataclass(slots=True)
class Tell(Relayed):
    event: bytes


@dataclass(slots=True)
class Ask(Relayed):
    decision_id: int
    untimed: bytes
    time_left: TimeLeft


@dataclass(slots=True)
class Resume(Relayed):
    time_left: TimeLeft


@dataclass(slots=True)
class Recall(Relayed):
    pass


@dataclass(slots=True)
class CloseSeat(Relayed):
    pass


@dataclass(slots=True)
class Replied(Relayed):
    reply: bytes
    elapsed_ms: int


@dataclass(slots=True)
class TimeUp(Relayed):
    decision_id: int
    elapsed_ms: int
    connected: bool


@dataclass(slots=True)
class Resigned(Relayed):
    pass


@dataclass(slots=True)
class Recalled(Relayed):
    decision_id: int
    elapsed_ms: int


# An RPC that only the director can answer, and its answer.


class Caller(NamedTuple):
    is_admin: bool = False
    bot_id: int | None = None


@dataclass(slots=True)
class Call:
    call_id: int
    method: str
    request: bytes
    caller: Caller


@dataclass(slots=True)
class CallEnded:
    call_id: int
    response: bytes = b""
    code: Code | None = None
    message: str = ""


ToDirector = Greeting | Goodbye | Joined | Left | Finished
ToSeat = OpenSeat | Tell | Ask | Resume | Recall | CloseSeat
ToTable = Replied | TimeUp | Resigned | Recalled
ToStream = Admit | Confirm | Dismiss | Notify
ToHost = ToStream | Deal | Announced | Reseat | Abort | HostLost | ToSeat | ToTable
Message = ToDirector | ToHost | Expelled | Call | CallEnded

# Takes the other node's address, and the message.
Send = Callable[[str, Message], None]
