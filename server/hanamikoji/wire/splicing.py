"""Building encoded messages from encoded parts.

Protobuf encodings that are joined end to end merge into one message. So each part that recurs
(a hand, a list of legal actions) is encoded once by protobuf and cached, and a message is a join
of its parts: several times cheaper than building it afresh. All that protobuf cannot do for us
is to nest bytes that are encoded already, which is what `nested` does.
"""

from functools import lru_cache

_LENGTH_DELIMITED = 2


def nested(field_number: int, encoded: bytes) -> bytes:
    """Encodes a field whose value is an encoded message, a string or bytes."""
    return _header(field_number, len(encoded)) + encoded


@lru_cache(maxsize=16_384)
def _header(field_number: int, length: int) -> bytes:
    return _varint(field_number << 3 | _LENGTH_DELIMITED) + _varint(length)


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)
