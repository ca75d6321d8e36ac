"""Keeping the end of what processes print, however much that is."""

import os
from threading import Thread

KEPT_BYTES = 8_000
_BYTES_AT_ONCE = 65_536
# A daemon that an unconfined bot has left behind may hold the pipe open for ever.
_SECONDS_FOR_THE_REST = 1.0


class OutputTail:
    """Give `write_end` to the processes, and call `finish` when they have ended."""

    def __init__(self) -> None:
        read_end, self.write_end = os.pipe()
        self._kept = b""
        self._total = 0
        self._reader = Thread(target=self._read, args=(read_end,), name="output", daemon=True)
        self._reader.start()

    def finish(self) -> str:
        os.close(self.write_end)
        self._reader.join(_SECONDS_FOR_THE_REST)
        text, dropped = self._kept.decode(errors="replace"), self._total - len(self._kept)
        return f"[{dropped:,} earlier bytes are left out]\n{text}" if dropped else text

    def _read(self, read_end: int) -> None:
        with open(read_end, "rb", buffering=0) as pipe:
            while more := pipe.read(_BYTES_AT_ONCE):
                self._kept = (self._kept + more[-KEPT_BYTES:])[-KEPT_BYTES:]
                self._total += len(more)
