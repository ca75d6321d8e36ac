"""Keeping the end of what processes print, however much that is."""

import os
import time
from threading import Lock, Thread

from hanamikoji_runner.processes.pipes import bytes_unread

KEPT_BYTES = 8_000
_BYTES_AT_ONCE = 65_536
# A daemon that an unconfined bot has left behind may hold the pipe open for ever.
_SECONDS_FOR_THE_REST = 1.0
_LOOKS_FOR_THE_UNREAD = 20
_SECONDS_BETWEEN_LOOKS = 0.001


class OutputTail:
    """Give `write_end` to the processes, and call `finish` when they have ended."""

    def __init__(self) -> None:
        self._read_end, self.write_end = os.pipe()
        self._kept = b""
        self._total = 0
        self._lock = Lock()
        self._reader = Thread(target=self._read, name="output", daemon=True)
        self._reader.start()

    def take(self) -> str:
        """What they have printed since the last call, while they go on."""
        for _ in range(_LOOKS_FOR_THE_UNREAD):
            if not bytes_unread(self._read_end):
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return self._taken()

    def finish(self) -> str:
        os.close(self.write_end)
        self._reader.join(_SECONDS_FOR_THE_REST)
        return self._taken()

    def _taken(self) -> str:
        with self._lock:
            kept, dropped = self._kept, self._total - len(self._kept)
            self._kept, self._total = b"", 0
        text = kept.decode(errors="replace")
        return f"[{dropped:,} earlier bytes are left out]\n{text}" if dropped else text

    def _read(self) -> None:
        with os.fdopen(self._read_end, "rb", buffering=0) as pipe:
            while more := pipe.read(_BYTES_AT_ONCE):
                with self._lock:
                    self._kept = (self._kept + more[-KEPT_BYTES:])[-KEPT_BYTES:]
                    self._total += len(more)
