"""The schema's enums and times, as documents spell them."""

from datetime import UTC
from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

Document = dict[str, Any]

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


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
    return time.ToDatetime(UTC).strftime(TIME_FORMAT)
