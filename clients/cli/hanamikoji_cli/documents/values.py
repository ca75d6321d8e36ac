"""The schema's enums and times, as the command line spells them."""

from __future__ import annotations

from datetime import UTC
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from google.protobuf.message import Message
    from google.protobuf.timestamp_pb2 import Timestamp


def enum_name(message: Message, field: str) -> str:
    """Give "round-robin" for TOURNAMENT_FORMAT_ROUND_ROBIN, and "unknown" for a newer value."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    assert enum is not None
    value = enum.values_by_number.get(getattr(message, field))
    if value is None:
        return "unknown"
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return str(value.name.removeprefix(prefix).lower().replace("_", "-"))


def utc_time(time: Timestamp) -> str:
    """For JSON."""
    return time.ToDatetime(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def local_time(time: Timestamp) -> str:
    """For people."""
    return time.ToDatetime(UTC).astimezone().strftime("%Y-%m-%d %H:%M")
