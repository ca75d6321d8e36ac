"""What is waiting to be sent on one stream."""

from collections import deque
from collections.abc import Iterator
from threading import Event

MAX_EVENTS_PER_FRAME = 2_048


class Outbox:
    """Joins encoded events into frames.

    A frame leaves on `flush`, so that the replies to one frame can share one. It also leaves
    `linger` seconds after its first event, so that no reply waits behind a slow decision.
    """

    def __init__(self, linger: float = 0.002) -> None:
        self._linger = linger
        self._events: deque[bytes] = deque()
        self._filled = Event()
        self._flushed = Event()
        self._closed = False

    def put(self, event: bytes) -> None:
        """Takes the encoding of a PlayRequest with one event. Joined, these merge into one."""
        self._events.append(event)
        if not self._filled.is_set():
            self._filled.set()

    def flush(self) -> None:
        if self._events:
            self._flushed.set()

    def close(self) -> None:
        self._closed = True
        self._filled.set()
        self._flushed.set()

    def frames(self) -> Iterator[bytes]:
        while not self._closed:
            self._filled.wait()
            self._flushed.wait(self._linger)
            self._filled.clear()
            self._flushed.clear()
            while count := min(len(self._events), MAX_EVENTS_PER_FRAME):
                yield b"".join([self._events.popleft() for _ in range(count)])
