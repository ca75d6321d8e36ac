"""Messages and packets as bytes. Nothing here can run code, as unpickling could."""

import json
import struct
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import Any, get_args

from hanamikoji.arena.messages import Caller, Message
from hanamikoji.cluster.link import Packet
from hanamikoji.errors import Code
from hanamikoji.game.termination import Termination
from hanamikoji.referee.time_control import TimeLeft

_HEADER = struct.Struct("!32sQQ?")

# How to restore each type that JSON does not keep.
_READERS: dict[object, Callable[[Any], object]] = {
    bytes: b64decode,
    list[bytes]: lambda items: [b64decode(item) for item in items],
    TimeLeft: TimeLeft._make,
    Caller: Caller._make,
    Termination: Termination,
    Code: Code,
    Code | None: lambda code: code and Code(code),
}


class _Layout:
    """A message travels as a list: its type's name, then its fields in order.

    Nodes of two releases work together during an upgrade, so a new field goes last and has a
    default: a reader drops fields that it does not know.
    """

    def __init__(self, message_type: type[Message]) -> None:
        declared = fields(message_type)
        self.to_row = attrgetter("__class__.__name__", *(field.name for field in declared))
        self._type = message_type
        self._size = len(declared)
        self._readers = [
            (i, _READERS[f.type]) for i, f in enumerate(declared) if f.type in _READERS
        ]

    def from_row(self, row: list[Any]) -> Message:
        values = row[1 : 1 + self._size]
        for index, read in self._readers:
            if index < len(values):
                values[index] = read(values[index])
        return self._type(*values)


_LAYOUTS = {message_type.__name__: _Layout(message_type) for message_type in get_args(Message)}
_ENCODER = json.JSONEncoder(
    separators=(",", ":"), check_circular=False, default=lambda raw: b64encode(raw).decode()
)


def encode_messages(messages: list[Message]) -> bytes:
    rows = (_LAYOUTS[type(message).__name__].to_row(message) for message in messages)
    # For a message with no fields, `attrgetter` gives the bare name.
    return _ENCODER.encode([(row,) if isinstance(row, str) else row for row in rows]).encode()


def decode_messages(batch: bytes) -> list[Message]:
    return [_LAYOUTS[row[0]].from_row(row) for row in json.loads(batch) if row[0] in _LAYOUTS]


def encode_packet(sender: str, packet: Packet) -> bytes:
    return _HEADER.pack(sender.encode(), *packet[:3]) + packet.segment


def decode_packet(data: bytes) -> tuple[str, Packet]:
    sender, received, number, ends_batch = _HEADER.unpack_from(data)
    return sender.rstrip(b"\0").decode(), Packet(received, number, ends_batch, data[_HEADER.size :])
