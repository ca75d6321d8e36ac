"""Stored times as messages."""

from google.protobuf.timestamp_pb2 import Timestamp

_LAST_SECOND_OF_9999 = 253_402_300_799


def timestamp(wall_ms: int) -> Timestamp:
    message = Timestamp()
    message.FromMilliseconds(wall_ms)
    return message


def is_valid(time: Timestamp) -> bool:
    """Whether it lies between the years 1970 and 9999."""
    return 0 <= time.seconds <= _LAST_SECOND_OF_9999 and 0 <= time.nanos < 10**9
