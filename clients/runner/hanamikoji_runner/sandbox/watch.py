"""Measuring a process and all that it starts, and holding them to their limits."""

import os
import signal
import sys
import time
from contextlib import suppress
from threading import Event, Lock, Thread

from hanamikoji.game.termination import Termination
from hanamikoji_client.errors import Fault
from hanamikoji_runner.processes import orphan_killer
from hanamikoji_runner.sandbox.cpu_time import CpuTime, wants_a_core
from hanamikoji_runner.sandbox.limits import FREE_BYTES_OF_FILES, Limits
from hanamikoji_runner.sandbox.memory import Memory
from hanamikoji_runner.sandbox.procfs import Family, family_of

_SECONDS_BETWEEN_LOOKS = 0.03
# Less than this between two looks is the housekeeping of a runtime.
_CPU_SECONDS_OF_AN_IDLE_BOT = 0.001
# The kernel's rounding can lose 20 ms for each parent.
_MOST_CPU_SECONDS_LOST = 0.2
# A sandbox has two processes of bubblewrap's above the command's own: the second is its init.
_BUBBLEWRAP_PROCESSES = 2


class Watch:
    """It looks in a thread of its own, since a bot can also act while it is not its turn."""

    def __init__(self, pid: int, limits: Limits | None, *, is_in_a_sandbox: bool) -> None:
        self.excess: Fault | None = None
        """Why it was stopped."""
        self.peak_memory = 0
        self.seconds_waited = 0.0
        """A clock that a busy machine cannot advance: CPU time, and time spent asleep."""
        self._pid = pid
        self._limits = limits
        self._family: Family = family_of([pid])
        # Any of them may have ended already.
        _, init, command, *_ = *self._family, None, None, None
        self._command = command if is_in_a_sandbox else pid
        self._cpu, self._memory = CpuTime(), Memory()
        self._is_in_a_sandbox = is_in_a_sandbox
        self._files = _SandboxFiles(init) if is_in_a_sandbox else None
        self._is_awaited = self._was_awaited = self._is_paused = False
        self._lock = Lock()
        self._closed = Event()
        Thread(target=self._keep_looking, name="watch", daemon=True).start()

    def cpu_seconds(self) -> float:
        with self._lock:
            return self._cpu.seconds()

    def look(self) -> None:
        with self._lock:
            self._look()

    def begin_waiting(self) -> float:
        """For an answer, or for the end of a build. Gives `seconds_waited`."""
        with self._lock:
            self._is_awaited = self._was_awaited = True
            self._pause(False)
            return self.seconds_waited

    def end_waiting(self) -> None:
        """A sandbox that now keeps computing is paused, since its opponent needs the core."""
        self._is_awaited = False

    def signal_command(self, number: int) -> None:
        _signal([pid for pid in self._family if pid == self._command], number)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._pause(False)
            if files := self._files:
                self._files = None
                files.close()

    def _keep_looking(self) -> None:
        wall, cpu = time.monotonic(), 0.0
        while not self._closed.wait(_SECONDS_BETWEEN_LOOKS):
            with self._lock:
                if not self._look():
                    return
                last_wall, last_cpu = wall, cpu
                wall, cpu = time.monotonic(), self._cpu.seconds()
                # A longer gap means that we stood still, which no bot pays for.
                gap = min(wall - last_wall, 2 * _SECONDS_BETWEEN_LOOKS)
                is_asleep = self._is_awaited and not wants_a_core(self._family)
                self.seconds_waited += max(cpu - last_cpu, gap * is_asleep)
                is_busy = cpu - last_cpu > _CPU_SECONDS_OF_AN_IDLE_BOT
                if self._is_in_a_sandbox and is_busy and not self._was_awaited:
                    self._pause(True)
                self._was_awaited = self._is_awaited

    def _look(self) -> bool:
        """False if there is nothing more to see."""
        if self._closed.is_set() or self.excess:
            return False
        self._family = family_of(self._family)
        self._cpu.update(self._family)
        if excess := self._limits and self._excess_over(self._limits):
            self.excess = excess
            orphan_killer.signal_group(self._pid, signal.SIGKILL)
        return not excess

    def _excess_over(self, limits: Limits) -> Fault | None:
        in_files = self._files.bytes_charged() if self._files else 0
        memory = self._memory.bytes_used(self._family, in_files, limits.memory)
        self.peak_memory = max(self.peak_memory, memory)
        stopped = "it was stopped for using more than"
        if memory > limits.memory:
            files = ", with its files" if in_files > limits.memory / 10 else ""
            limit = f"{limits.memory / 1e6:,.0f} MB of memory{files}"
            return Fault(f"{stopped} {limit}", "", Termination.MEMORY_LIMIT)
        if sum(map(len, self._family.values())) > limits.threads:
            return Fault(f"{stopped} {limits.threads} processes and threads")
        is_running = self._command in self._family  # When it ends, nobody waits for the others.
        if self._is_in_a_sandbox and is_running and self._cpu.lost > _MOST_CPU_SECONDS_LOST:
            return Fault(
                "it was stopped because the CPU time of its child processes cannot be measured: "
                "wait for each child, and do not ignore SIGCHLD"
            )
        return None

    def _pause(self, is_paused: bool) -> None:
        assert sys.platform != "win32"
        if is_paused or self._is_paused:
            self._is_paused = is_paused
            members = list(self._family)[_BUBBLEWRAP_PROCESSES:]
            _signal(members, signal.SIGSTOP if is_paused else signal.SIGCONT)


class _SandboxFiles:
    """The tmpfs that is a sandbox's root. Its files are held in memory."""

    def __init__(self, init: int | None) -> None:
        self._root: int | None = None
        with suppress(OSError):  # It has ended already.
            self._root = os.open(f"/proc/{init}/root", os.O_RDONLY)
        self._free = min(self._bytes_used(), FREE_BYTES_OF_FILES)

    def bytes_charged(self) -> int:
        return max(0, self._bytes_used() - self._free)

    def close(self) -> None:
        if self._root is not None:
            os.close(self._root)

    def _bytes_used(self) -> int:
        assert sys.platform != "win32"
        if self._root is None:
            return 0
        space = os.fstatvfs(self._root)
        return (space.f_blocks - space.f_bfree) * space.f_frsize


def _signal(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
