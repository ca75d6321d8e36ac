"""One process of a bot or of its build, with whichever restrictions it has."""

import os
import select
import signal
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from hanamikoji_runner.errors import RunnerError
from hanamikoji_runner.processes.children import Children, cannot_run, exit_in_words
from hanamikoji_runner.processes.cores import on_one_core
from hanamikoji_runner.processes.output import OutputPipe, Sink, Tail, to_stderr
from hanamikoji_runner.processes.process_groups import Process
from hanamikoji_runner.sandbox.bubblewrap import Sandbox
from hanamikoji_runner.sandbox.limits import Limits
from hanamikoji_runner.sandbox.machine import check_machine, kills_for_memory
from hanamikoji_runner.sandbox.watch import Watch

_SECONDS_BETWEEN_LOOKS = 0.1
# A sandbox reports as a shell does. A death by signal is this plus the signal's number.
_KILLED = 128
_NOT_FOUND = 127
_OUTPUT_BYTES = 8_000


class Confinement(NamedTuple):
    """By default there is none, and what the process prints goes to our standard error."""

    keeps_output: bool = False
    limits: Limits | None = None
    sandbox: Sandbox | None = None
    """It needs limits. Folders are then given as they are seen from inside."""
    is_on_cpu_time: bool = False
    """Whether its clock is its CPU time, and not the time that passes. It plays on one core."""
    variables: Mapping[str, str] = {}
    """To add to its environment."""
    is_a_build: bool = False
    keeps_notes: bool = False
    """Whether what it prints during each decision is kept, to be saved beside that move."""
    hides_notes: bool = False
    """Whether they then go nowhere else."""

    def in_a_build(self) -> "Confinement":
        return self._replace(limits=self.limits and self.limits.in_a_build(), is_a_build=True)

    def environment(self) -> dict[str, str]:
        if self.sandbox and self.limits:
            return {**self.sandbox.environment(self.limits), **self.variables}
        # We read kept output as UTF-8. On Windows, Python would write it in the code page.
        encoding = {"PYTHONIOENCODING": "utf-8"} if self.keeps_output or self.keeps_notes else {}
        # Otherwise the order of a set would differ in each process, and a seed not repeat a match.
        return {"PYTHONHASHSEED": "0", **os.environ, **encoding, **self.variables}


class ConfinedProcess:
    """Call `start` once, and in the end `stop`."""

    popen: Process

    def __init__(self, children: Children, confinement: Confinement, folder: Path | None) -> None:
        self.watch: Watch | None = None
        """Once it has started, if it has limits or is on CPU time."""
        self._children = children
        self._confinement = confinement
        self._folder = folder
        self._pipe: OutputPipe | None = None
        self._output = Tail(_OUTPUT_BYTES)
        self._kills_for_memory = kills_for_memory() if confinement.is_on_cpu_time else 0

    def start(self, command: Sequence[str], **options: Any) -> Process:
        """Takes Popen's options. In a sandbox, `stdout` must be a pipe.

        Raises Fault or RunnerError.
        """
        confinement = self._confinement
        limits, sandbox = confinement.limits, confinement.sandbox
        options = {"cwd": self._folder, "env": confinement.environment()} | options
        with ExitStack() as stack:
            if confinement.keeps_output or confinement.keeps_notes:
                self._pipe = OutputPipe(self._usual_sink())
                stack.callback(os.close, self._pipe.write_end)
                options = dict.fromkeys(["stdout", "stderr"], self._pipe.write_end) | options
            if sandbox and limits:
                wrapped = sandbox.command(command, self._folder, limits, confinement.is_a_build)
                command, passed = stack.enter_context(wrapped)
                options |= {"cwd": None, "pass_fds": passed}
            if confinement.is_on_cpu_time and not confinement.is_a_build:
                stack.enter_context(on_one_core())
            try:
                self.popen = self._children.start(command, **options)
            except OSError as error:
                raise cannot_run(command[0], error) from None
        if sandbox:
            self._wait_for_sandbox()
        if limits or confinement.is_on_cpu_time:
            self.watch = Watch(self.popen.pid, limits, is_in_a_sandbox=bool(sandbox))
        return self.popen

    def stop(self, *, at_once: bool = False) -> str:
        """Gives the end of its output, if that is kept."""
        if self.watch:
            self.watch.close()
        if hasattr(self, "popen"):
            (self._children.kill if at_once else self._children.stop)(self.popen)
        if self._pipe:
            self._pipe.wait_for_the_end()
        return self.take_output()

    def take_output(self) -> str:
        """The end of what it has printed since the last call, if that is kept."""
        output, self._output = self._output, Tail(_OUTPUT_BYTES)
        if self._pipe:
            self._pipe.switch_to(self._usual_sink())
        return str(output)

    def begin_note(self, note: Sink) -> None:
        """What it prints also goes to this, until `end_note`."""
        assert self._pipe
        usual = self._usual_sink()

        def both(more: bytes) -> None:
            note(more)
            usual(more)

        self._pipe.switch_to(note if self._confinement.hides_notes else both)

    def end_note(self) -> None:
        assert self._pipe
        self._pipe.switch_to(self._usual_sink())

    def check_machine(self) -> None:
        """After it has failed and is stopped. Raises RunnerError if the fault may be ours."""
        if self._confinement.is_on_cpu_time:
            check_machine(self._kills_for_memory)

    def check_limits(self) -> None:
        """Raises Fault if it has gone over one."""
        if self.watch:
            self.watch.look()
            if self.watch.excess:
                raise self.watch.excess

    def read(self, most: int) -> bytes | None:
        """From its standard output. None if nothing has come for a while, and empty at the end."""
        assert self.popen.stdout
        self._children.check_not_stopping()
        pipe = self.popen.stdout.fileno()
        is_ready = select.select([pipe], [], [], _SECONDS_BETWEEN_LOOKS)[0]
        return os.read(pipe, most) if is_ready else None

    def send_signal(self, number: int) -> None:
        (self.watch.signal_command if self.watch else self.popen.send_signal)(number)

    def how_it_ended(self) -> str:
        code, sandbox = self.popen.wait(), self._confinement.sandbox
        if sandbox and code == _NOT_FOUND:
            return f"{exit_in_words(code)}, which means that a program was not found"
        is_signal = sandbox and code - _KILLED in signal.valid_signals()
        return exit_in_words(_KILLED - code if is_signal else code)

    def _usual_sink(self) -> Sink:
        return self._output if self._confinement.keeps_output else to_stderr

    def _wait_for_sandbox(self) -> None:
        """Nothing of the bot's has run before the first byte, so any failure is ours."""
        while (ready := self.read(1)) is None:
            pass
        if not ready:
            said = self.stop(at_once=True).strip().rpartition("\n")[2]
            self.check_machine()
            raise RunnerError(f"this machine cannot make a sandbox ({said})")
