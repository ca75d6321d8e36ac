"""Stored times as messages."""

from google.protobuf.timestamp_pb2 import Timestamp


def timestamp(wall_ms: int) -> Timestamp:
    message = Timestamp()
    message.FromMilliseconds(wall_ms)
    return message
