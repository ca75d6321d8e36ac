"""The CPU time of a new process and of all that it starts, sandboxes included.

`meters.cpu_seconds` cannot see a sandbox. When one is killed, nobody waits for its processes, so
their time passes to no parent. A counter of the kernel's, which each child inherits, keeps it.
"""

import ctypes
import os
import platform
import struct

import psutil

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_SOFTWARE, _TASK_CLOCK, _SIZE = 1, 1, 64
# Without "exclude kernel" it would need root. This clock counts the kernel's time all the same.
_INHERIT, _EXCLUDE_KERNEL = 1 << 1, 1 << 5
_ANY_CORE, _NO_GROUP, _CLOSE_ON_EXEC = -1, -1, 8


class FamilyCpu:
    def __init__(self, pid):
        attributes = struct.pack(
            "IIQ24xQ16x", _SOFTWARE, _SIZE, _TASK_CLOCK, _INHERIT | _EXCLUDE_KERNEL
        )
        call = _PERF_EVENT_OPEN[platform.machine()]
        rest = map(ctypes.c_long, (pid, _ANY_CORE, _NO_GROUP, _CLOSE_ON_EXEC))
        self._counter = ctypes.CDLL(None, use_errno=True).syscall(call, attributes, *rest)
        if self._counter < 0:
            fix = "to count a sandbox's CPU, run 'sudo sysctl kernel.perf_event_paranoid=2'"
            raise OSError(ctypes.get_errno(), fix)
        process = psutil.Process(pid)
        assert process.num_threads() == 1 and not process.children(), "too late to count them all"

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        os.close(self._counter)

    def seconds(self):
        return struct.unpack("Q", os.read(self._counter, 8))[0] / 1e9
