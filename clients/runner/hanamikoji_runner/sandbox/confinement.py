"""One process of a bot or of its build, with whichever restrictions it has."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from hanamikoji.game.termination import Termination
from hanamikoji_client.errors import Fault
from hanamikoji_runner.processes import orphan_killer
from hanamikoji_runner.processes.children import Children, cannot_run, exit_in_words
from hanamikoji_runner.processes.output_tail import OutputTail
from hanamikoji_runner.processes.process_groups import Process
from hanamikoji_runner.sandbox.bubblewrap import Sandbox
from hanamikoji_runner.sandbox.limits import Limits, family_of, usage_of

_SECONDS_BETWEEN_LOOKS = 0.03
# A sandbox has two processes of bubblewrap's above the command's own.
_BUBBLEWRAP_PROCESSES = 2
# It reports a death by signal as a shell does, as this plus the signal's number.
_KILLED = 128


class Confinement(NamedTuple):
    """By default there is none, and what the process prints goes to our standard error."""

    keeps_output: bool = False
    limits: Limits | None = None
    sandbox: Sandbox | None = None
    """It needs limits. Folders are then given as they are seen from inside."""

    def in_a_build(self) -> "Confinement":
        return self._replace(
            limits=self.limits and self.limits.in_a_build(),
            sandbox=self.sandbox and self.sandbox._replace(is_writable=True),
        )

    def environment(self) -> dict[str, str]:
        if self.sandbox and self.limits:
            return self.sandbox.environment(self.limits)
        # We read kept output as UTF-8. On Windows, Python would write it in the code page.
        return os.environ | ({"PYTHONIOENCODING": "utf-8"} if self.keeps_output else {})


class ConfinedProcess:
    """Call `start` once, and in the end `stop`."""

    popen: Process

    def __init__(self, children: Children, confinement: Confinement, folder: Path | None) -> None:
        self.peak_memory = 0
        """In bytes. It is measured only where there are limits."""
        self._children = children
        self._confinement = confinement
        self._folder = folder
        self._output: OutputTail | None = None
        self._excess: Fault | None = None
        self._stopped = Event()

    def start(self, command: Sequence[str], **options: Any) -> Process:
        """Takes Popen's options. Raises Fault or RunnerError."""
        keeps_output, limits, sandbox = self._confinement
        usual: dict[str, Any] = {"cwd": self._folder, "env": self._confinement.environment()}
        if sandbox and limits:
            command, usual["cwd"] = sandbox.command(command, self._folder, limits), None
        if keeps_output:
            self._output = OutputTail()
            usual["stdout"] = usual["stderr"] = self._output.write_end
        try:
            self.popen = self._children.start(command, **usual | options)
        except OSError as error:
            raise cannot_run(command[0], error) from None
        if limits:
            Thread(target=self._watch, name="limits", daemon=True).start()
        return self.popen

    def stop(self, *, at_once: bool = False) -> str:
        """Gives the end of its output, if that is kept."""
        self._stopped.set()
        if hasattr(self, "popen"):
            (self._children.kill if at_once else self._children.stop)(self.popen)
        return self._output.finish() if self._output else ""

    def check_limits(self) -> None:
        """Raises Fault if it has gone over one."""
        self._measure()
        if self._excess:
            raise self._excess

    def send_signal(self, number: int) -> None:
        if not self._confinement.sandbox:
            self.popen.send_signal(number)
        elif pid := next(islice(family_of(self.popen.pid), _BUBBLEWRAP_PROCESSES, None), None):
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def how_it_ended(self) -> str:
        code = self.popen.wait()
        is_signal = self._confinement.sandbox and code - _KILLED in signal.valid_signals()
        return exit_in_words(_KILLED - code if is_signal else code)

    def _watch(self) -> None:
        """A bot can take memory while it is not its turn, too."""
        while not self._stopped.wait(_SECONDS_BETWEEN_LOOKS):
            self._measure()

    def _measure(self) -> None:
        limits = self._confinement.limits
        if not limits or self._excess or self.popen.returncode is not None:
            return
        used = usage_of(self.popen.pid)
        self.peak_memory = max(self.peak_memory, used.memory)
        if used.memory > limits.memory:
            limit, ending = f"{limits.memory / 1e6:,.0f} MB of memory", Termination.MEMORY_LIMIT
        elif used.threads > limits.threads:
            limit, ending = f"{limits.threads} processes and threads", Termination.CRASH
        else:
            return
        self._excess = Fault(f"it was stopped for using more than {limit}", "", ending)
        orphan_killer.signal_group(self.popen.pid, signal.SIGKILL)
