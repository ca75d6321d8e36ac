"""The processes of one bot, kept within limits."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import Any

from hanamikoji_cli.runner import reaper
from hanamikoji_cli.runner.children import Children, killed_by
from hanamikoji_cli.runner.confinement.output_tail import OutputTail
from hanamikoji_cli.runner.confinement.sandbox import Limits, Sandbox
from hanamikoji_cli.runner.confinement.usage import family_of, usage_of
from hanamikoji_cli.runner.process_groups import Process
from hanamikoji_cli.runner.spec import Command
from hanamikoji_client.errors import BotError

_SECONDS_BETWEEN_LOOKS = 0.03
# A sandbox has two processes of bubblewrap's above the command's own.
_BUBBLEWRAP_PROCESSES = 2
# It reports a death by signal as a shell does, as this plus the signal's number.
_KILLED = 128


class Supervisor(Children):
    """Keeps the end of their output. With limits, it stops a child that goes over one.

    Memory is measured, since a limit on address space would stop Java, Go and Node.js from
    starting, and since most users cannot make a cgroup.
    """

    def __init__(self, parent: Children, limits: Limits | None) -> None:
        """It stops when `parent` does."""
        super().__init__()
        self.output = OutputTail()
        self._output = self.output.write_end
        self.peak_memory = 0
        """In bytes. It is measured only where there are limits."""
        self._parent = parent
        self._limits = limits
        self._excesses: dict[Process, str] = {}
        if limits:
            Thread(target=self._watch, name="limits", daemon=True).start()

    def close(self, *, at_once: bool = False) -> None:
        try:
            super().close(at_once=at_once)
        finally:
            self.output.close()

    def environment(self) -> dict[str, str]:
        kept = {key: each for key, each in os.environ.items() if not key.startswith("HANAMIKOJI_")}
        # We read their output as UTF-8. On Windows, Python would write it in the code page.
        return kept | {"PYTHONIOENCODING": "utf-8"}

    def check_not_stopping(self) -> None:
        self._parent.check_not_stopping()

    def check_limits(self, process: Process) -> None:
        self._look_at(process)
        if excess := self._excesses.get(process):
            raise BotError(f"it was stopped for using more than {excess}")

    def _watch(self) -> None:
        """A bot can take memory while it is not its turn, too."""
        while not self.stopping.wait(_SECONDS_BETWEEN_LOOKS):
            for process in self._processes[:]:
                self._look_at(process)

    def _look_at(self, process: Process) -> None:
        if not self._limits or process.returncode is not None:
            return
        used = usage_of(process.pid)
        self.peak_memory = max(self.peak_memory, used.memory)
        if used.threads > self._limits.threads:
            self._excesses.setdefault(process, f"{self._limits.threads} processes and threads")
        elif used.memory > self._limits.memory:
            self._excesses.setdefault(process, f"{self._limits.memory / 1e6:,.0f} MB of memory")
        else:
            return
        reaper.signal_group(process.pid, signal.SIGKILL)


class SandboxSupervisor(Supervisor):
    """Each child has a fresh sandbox. Folders are given as they are seen from inside."""

    _limits: Limits

    def __init__(self, parent: Children, limits: Limits, sandbox: Sandbox) -> None:
        super().__init__(parent, limits)
        self._sandbox = sandbox

    def start(self, command: Sequence[str], folder: Path | None = None, **options: Any) -> Process:
        return super().start(self._sandbox.command(command, folder, self._limits), **options)

    def find_command(self, command: Command, folder: Path) -> Command:
        self._sandbox.check_program(command[0], folder)
        return command

    def environment(self) -> dict[str, str]:
        return self._sandbox.environment(self._limits)

    def send_signal(self, process: Process, number: int) -> None:
        if pid := next(islice(family_of(process.pid), _BUBBLEWRAP_PROCESSES, None), None):
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def how_it_ended(self, process: Process) -> str:
        if (number := process.wait() - _KILLED) in signal.valid_signals():
            return killed_by(number)
        return super().how_it_ended(process)
