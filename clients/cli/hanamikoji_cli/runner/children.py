"""Child processes that never outlive their parent."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Self

from hanamikoji_cli.runner import reaper
from hanamikoji_client.errors import BotError

Process = subprocess.Popen[bytes]

STDERR = 2
_SECONDS_TO_EXIT = 2.0


class Children:
    """Starts processes, and at exit ends them and all that they have started."""

    def __init__(self) -> None:
        self._processes: list[Process] = []
        self._reaper: Process | None = None

    def __enter__(self) -> Self:
        return self

    def start(
        self,
        command: Sequence[str],
        *,
        stdin: int | None = subprocess.DEVNULL,
        stdout: int | IO[bytes] = STDERR,
        environment: Mapping[str, str] | None = None,
    ) -> Process:
        """By default, what the child prints goes to standard error, and stays out of results."""
        if self._reaper is None:
            script = [sys.executable, "-I", "-S", reaper.__file__]
            self._reaper = _in_own_group(script, subprocess.PIPE, subprocess.DEVNULL, None)
        try:
            process = _in_own_group(command, stdin, stdout, environment)
        except OSError as error:
            raise BotError(
                f"cannot run {command[0]!r} ({error.strerror}): if it is a script, "
                "check its #! line, or put its interpreter first"
            ) from None
        self._processes.append(process)
        assert self._reaper.stdin
        self._reaper.stdin.write(b"%d\n" % process.pid)
        self._reaper.stdin.flush()
        return process

    def __exit__(self, *_: object) -> None:
        if self._reaper is None:
            return
        try:
            for process in self._processes:
                reaper.end_tree(process.pid, politely=True)
            deadline = time.monotonic() + _SECONDS_TO_EXIT
            for process in self._processes:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, deadline - time.monotonic()))
        finally:
            self._reaper.communicate()  # Closing its pipe has it kill whatever is left.
            for process in self._processes:
                process.kill()
                process.wait()
                if process.stdin:
                    with suppress(OSError):
                        process.stdin.close()


def _in_own_group(
    command: Sequence[str],
    stdin: int | None,
    stdout: int | IO[bytes],
    environment: Mapping[str, str] | None,
) -> Process:
    """So that one signal reaches all that it starts, and so that Ctrl-C reaches only us."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        command,
        stdin=stdin,
        stdout=stdout,
        env=environment,
        start_new_session=True,
        creationflags=flags,
    )


def our_module(name: str) -> list[str]:
    """The command that runs one of our modules. With -P, a random.py in the folder is harmless."""
    return [sys.executable, "-P", "-m", f"{__package__}.{name}"]


def take_stdout() -> IO[bytes]:
    """For a child of ours: keeps standard output for its parent, and sends prints to stderr."""
    private = os.fdopen(os.dup(1), "wb")
    os.dup2(STDERR, 1)
    sys.stdout = sys.stderr
    return private


def how_it_ended(exit_code: int) -> str:
    if exit_code >= 0:
        return f"exited with code {exit_code}"
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-exit_code).name}"
    return f"was killed by signal {-exit_code}"


def cores() -> int:
    """How many this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
