"""One gRPC stream, written straight onto HTTP/2 (RFC 9113).

A client on gRPC's library costs as much as the server does, so on two cores it would be the limit.
This one sends its headers as literals and reads none of the server's, so it needs no HPACK.
"""

import asyncio
import struct

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_DATA, _HEADERS, _RST_STREAM, _SETTINGS, _PING, _GOAWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
_ACK = _END_STREAM = 1
_END_HEADERS = _INITIAL_WINDOW_SIZE = 4
_STREAM = 1
_LARGEST_FRAME = 16_384
_WINDOW = 1 << 24
_HEAD = struct.Struct(">IBI")


def _frame(kind, flags, stream, payload=b""):
    return _HEAD.pack(len(payload) << 8 | kind, flags, stream) + payload


def _literal(text):
    assert len(text) < 127
    return bytes([len(text)]) + text.encode()


def _more_window(size, *streams):
    return b"".join(_frame(_WINDOW_UPDATE, 0, each, size.to_bytes(4)) for each in streams)


class BareStream(asyncio.Protocol):
    """A load bot never has more than a few kB unread, so it ignores the server's window."""

    def __init__(self, method, token, on_message, on_end):
        self._headers = {
            ":method": "POST",
            ":scheme": "http",
            ":path": method,
            ":authority": "arena",
            "content-type": "application/grpc",
            "te": "trailers",
            "authorization": f"Bearer {token}",
        }
        self._on_message = on_message
        self._on_end = on_end
        self._frames = self._messages = b""
        self._window_used = 0

    def connection_made(self, transport):
        self._write = transport.write
        headers = b"".join(b"\0" + _literal(k) + _literal(v) for k, v in self._headers.items())
        self._write(
            _PREFACE
            + _frame(_SETTINGS, 0, 0, struct.pack(">HI", _INITIAL_WINDOW_SIZE, _WINDOW))
            + _more_window(_WINDOW, 0)
            + _frame(_HEADERS, _END_HEADERS, _STREAM, headers)
        )

    def send(self, message):
        data = b"\0" + len(message).to_bytes(4) + message
        for start in range(0, len(data), _LARGEST_FRAME):
            self._write(_frame(_DATA, 0, _STREAM, data[start : start + _LARGEST_FRAME]))

    def connection_lost(self, error):
        self._on_end(f"the connection was closed: {error}")

    def data_received(self, data):
        data, start = self._frames + data, 0
        while len(data) - start >= _HEAD.size:
            size_and_kind, flags, _ = _HEAD.unpack_from(data, start)
            end = start + _HEAD.size + (size_and_kind >> 8)
            if end > len(data):
                break
            self._read_frame(size_and_kind & 255, flags, data[start + _HEAD.size : end])
            start = end
        self._frames = data[start:]

    def _read_frame(self, kind, flags, payload):
        if kind == _DATA:
            self._read_messages(payload)
        elif kind in (_SETTINGS, _PING) and not flags & _ACK:
            self._write(_frame(kind, _ACK, 0, payload if kind == _PING else b""))
        elif kind in (_RST_STREAM, _GOAWAY) or (kind == _HEADERS and flags & _END_STREAM):
            self._on_end(f"the server ended a bot's stream: {payload!r}")

    def _read_messages(self, payload):
        self._window_used += len(payload)
        if self._window_used > _WINDOW // 2:
            self._write(_more_window(self._window_used, 0, _STREAM))
            self._window_used = 0
        data = self._messages + payload
        while len(data) >= (end := 5 + int.from_bytes(data[1:5])):
            self._on_message(data[5:end])
            data = data[end:]
        self._messages = data
