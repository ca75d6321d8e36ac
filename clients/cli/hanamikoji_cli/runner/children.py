"""Child processes that never outlive their parent."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock
from typing import IO, Any, Self

from hanamikoji_cli.runner.process_groups import Process, ProcessGroups
from hanamikoji_cli.runner.spec import Command, find_program
from hanamikoji_client.errors import BotError

SECONDS_TO_FINISH = 3.0
"""How long a child may take to exit by itself, once its input has been closed."""

_SECONDS_AFTER_SIGTERM = 2.0
_STDERR = 2
# A descriptor or a file's name.
_KEYBOARD_VARIABLE = "HANAMIKOJI_KEYBOARD"


class StoppedError(Exception):
    """The children are being ended, so what was asked of one will not be done."""


class Children:
    """Starts processes, and at exit ends them and all that they have started.

    They run as they are. `Supervisor` overrides some methods, to keep them within limits.
    """

    def __init__(self, seconds_to_finish: float = SECONDS_TO_FINISH) -> None:
        self.stopping = Event()
        self._output = _STDERR
        self._seconds_to_finish = seconds_to_finish
        self._processes: list[Process] = []
        self._groups = ProcessGroups()
        self._lock = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self, *, at_once: bool = False) -> None:
        with self._lock:
            self.stopping.set()
            processes = self._processes[:]
        try:
            if not at_once:
                self._ask_to_finish(processes)
        finally:
            for process in processes:
                self.kill(process)
            self._groups.close()

    def start(
        self,
        command: Sequence[str],
        folder: Path | None = None,
        *,
        stdin: int = subprocess.DEVNULL,
        stdout: int | None = None,
        environment: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> Process:
        """By default, what the child prints goes to standard error, and stays out of results."""
        with self._lock:
            self.check_not_stopping()
            try:
                process = self._groups.start(
                    command,
                    cwd=folder,
                    stdin=stdin,
                    stdout=self._output if stdout is None else stdout,
                    stderr=self._output,
                    env=environment or self.environment(),
                    pass_fds=pass_fds,
                )
            except OSError as error:
                raise BotError(
                    f"cannot run {command[0]!r} ({error.strerror}): if it is a script, "
                    "check its #! line, or put its interpreter first"
                ) from None
            self._processes.append(process)
        return process

    def start_module(self, module: str, has_keyboard: bool) -> Process:
        """Runs a module of ours, with a pipe each way. It must first call `take_pipes`.

        With the keyboard, it can read our standard input too; on Windows, only the console.
        """
        keyboard, passed = os.devnull, []
        if has_keyboard and sys.platform == "win32":
            keyboard = "CONIN$"
        elif has_keyboard and sys.__stdin__ is not None:
            passed = [os.dup(0)]
            keyboard = str(passed[0])
        try:
            return self.start(
                module_command(module),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                environment=self.environment() | {_KEYBOARD_VARIABLE: keyboard},
                pass_fds=passed,
            )
        finally:
            for fd in passed:
                os.close(fd)

    def find_command(self, command: Command, folder: Path) -> Command:
        """The command as `start` needs it. Raises BotSpecError if there is no such program."""
        return find_program(command[0], folder), *command[1:]

    def environment(self) -> dict[str, str]:
        return dict(os.environ)

    def check_not_stopping(self) -> None:
        """A thread that waits for a child calls this now and then."""
        if self.stopping.is_set():
            raise StoppedError

    def check_limits(self, process: Process) -> None:
        """Raises BotError if the child has gone over a limit."""

    def send_signal(self, process: Process, number: int) -> None:
        process.send_signal(number)

    def how_it_ended(self, process: Process) -> str:
        exit_code = process.wait()
        if exit_code >= 0:
            return f"exited with code {exit_code}"
        return killed_by(-exit_code)

    def kill(self, process: Process) -> None:
        """Ends a child at once, with all that it has started."""
        with self._lock:
            if process not in self._processes:
                return
            self._groups.kill(process)
            self._processes.remove(process)
        process.kill()
        process.wait()
        close_input(process)

    def _ask_to_finish(self, processes: list[Process]) -> None:
        for process in processes:
            close_input(process)
        _wait_for([each for each in processes if each.stdin], self._seconds_to_finish)
        for process in processes:
            self._groups.terminate(process)
        _wait_for(processes, _SECONDS_AFTER_SIGTERM)


def module_command(module: str) -> tuple[str, ...]:
    """With -P, a random.py in the working directory is harmless."""
    return sys.executable, "-P", "-m", module


def take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """For a module that `start_module` runs: the pipe from its parent, and the pipe to it.

    Standard input is then the keyboard or else empty, and what is printed goes to standard error.
    """
    from_parent, to_parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    given = os.environ.pop(_KEYBOARD_VARIABLE)
    try:
        keyboard = int(given) if given.isdecimal() else os.open(given, os.O_RDONLY)
    except OSError:  # Windows, with no console.
        keyboard = os.open(os.devnull, os.O_RDONLY)
    os.dup2(keyboard, 0)
    os.close(keyboard)
    os.dup2(_STDERR, 1)
    sys.stdout = sys.stderr
    return from_parent, to_parent


def unpickled(pipe: IO[bytes]) -> Iterator[Any]:
    """Until the pipe ends, even in mid-message. Never use this on what a bot could have written."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def close_input(process: Process) -> None:
    if process.stdin:
        with suppress(OSError):
            process.stdin.close()


def has_exited(process: Process, within: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(within)
    return process.returncode is not None


def killed_by(signal_number: int) -> str:
    with suppress(ValueError):
        return f"was killed by {signal.Signals(signal_number).name}"
    return f"was killed by signal {signal_number}"


def cores() -> int:
    """How many this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _wait_for(processes: list[Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for process in processes:
        has_exited(process, within=max(0, deadline - time.monotonic()))
