"""Whether this machine can give a bot what its limits promise. If not, no failure is the bot's."""

import re
import sys
from threading import Event, Thread

from hanamikoji_runner.errors import RunnerError
from hanamikoji_runner.sandbox.limits import MOST_THREADS_IN_PLAY, Limits
from hanamikoji_runner.sandbox.procfs import read

_NO_MARK = "No bot is blamed for this"
# Each limit that a sandbox would inherit: its flag for `ulimit`, and what a bot gets. None is all.
_INHERITED = {
    "as": ("-v", None),
    "data": ("-d", None),
    "fsize": ("-f", None),
    "cpu": ("-t", None),
    "nofile": ("-n", 1024),
    "stack": ("-s", 8 << 20),
}


def prlimit_flags(limits: Limits) -> list[str]:
    """They make a sandbox the same, whatever the user's own limits. Raises RunnerError."""
    assert sys.platform == "linux"
    import resource

    def most(name: str) -> float:
        hard = resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[1]
        return float("inf") if hard == resource.RLIM_INFINITY else hard

    for name, (flag, given) in _INHERITED.items():
        if most(name) < (given or float("inf")):
            raise RunnerError(
                f"'ulimit -H {flag}' is too low here, and sound bots would fail: "
                "use a shell or a machine without that limit"
            )
    # The watch stops a bot at its limit on threads. This one only slows a sudden burst.
    flags = [f"--nproc={min(2 * limits.threads, most('nproc'))}", "--core=0"]
    return flags + [f"--{name}={given or 'unlimited'}:" for name, (_, given) in _INHERITED.items()]


def kills_for_memory() -> int:
    """How often the kernel has killed a process for want of memory."""
    found = re.search(rb"^oom_kill (\d+)", read("/proc/vmstat"), re.MULTILINE)
    return int(found[1]) if found else 0


def check_machine(earlier_kills_for_memory: int) -> None:
    """Call it when a bot has failed and is stopped. Raises RunnerError if we may be the cause."""
    if kills_for_memory() > earlier_kills_for_memory:
        raise RunnerError(
            f"this machine has run out of memory. {_NO_MARK}: close other programs, "
            "or give a lower --concurrency"
        )
    # Only trying meets every kind of limit: the user's, a container's and the kernel's.
    done = Event()
    try:
        for _ in range(MOST_THREADS_IN_PLAY):
            Thread(target=done.wait, name="trial", daemon=True).start()
    except RuntimeError:
        raise RunnerError(
            f"this machine cannot start the {MOST_THREADS_IN_PLAY} processes that a bot may have. "
            f"{_NO_MARK}: raise 'ulimit -u', close other programs, or give a lower --concurrency"
        ) from None
    finally:
        done.set()
