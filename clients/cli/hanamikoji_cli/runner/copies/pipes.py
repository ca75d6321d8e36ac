"""Reading a pipe with a time limit, on every system."""

import os
import select
import sys
import time
from typing import IO

_BYTES_AT_ONCE = 4_096


class LineReader:
    """Gives the lines of a pipe that are not blank. A line that is too long comes in parts."""

    def __init__(self, pipe: IO[bytes], longest_line: int) -> None:
        self._pipe = pipe
        self._fd = pipe.fileno()
        self._longest_line = longest_line
        self._buffer = b""
        if sys.platform != "win32":
            self._poll = select.poll()
            self._poll.register(self._fd, select.POLLIN)

    def read(self, seconds: float) -> str | None:
        """None if no line has come, perhaps before the time is up. Raises EOFError at the end."""
        if b"\n" not in self._buffer and len(self._buffer) < self._longest_line:
            if not self._is_readable(seconds):
                return None
            # The end of the pipe also ends a last line.
            more = os.read(self._fd, _BYTES_AT_ONCE) or (self._buffer and b"\n")
            if not more:
                raise EOFError
            self._buffer += more
        line, newline, rest = self._buffer.partition(b"\n")
        if not newline and len(line) < self._longest_line:
            return None
        self._buffer = rest
        return line.decode(errors="replace").strip("\ufeff \t\r") or None

    def close(self) -> None:
        self._pipe.close()

    def _is_readable(self, seconds: float) -> bool:
        if sys.platform != "win32":
            return bool(self._poll.poll(seconds * 1000))
        import _winapi
        import msvcrt

        # Windows cannot wait for a pipe with a limit, so keep looking.
        deadline = time.perf_counter() + seconds
        try:
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(self._fd))[0]:
                if time.perf_counter() >= deadline:
                    return False
                time.sleep(0.0001)
        except BrokenPipeError:
            pass  # Reading will find the end.
        return True


def bytes_unread(read_end: int) -> int:
    """How much is waiting in a pipe. Always 0 on Windows, where asking could block."""
    if sys.platform == "win32":
        return 0
    import fcntl
    import termios

    return int.from_bytes(fcntl.ioctl(read_end, termios.FIONREAD, bytes(4)), sys.byteorder)
