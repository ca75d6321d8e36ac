"""Samples a process with py-spy, for `--profile`."""

import shutil
import signal
import subprocess
import sysconfig
from collections import Counter
from contextlib import contextmanager

_FUNCTIONS_SHOWN = 12


def find_py_spy():
    return shutil.which("py-spy", path=sysconfig.get_path("scripts")) or shutil.which("py-spy")


@contextmanager
def sampled(pid, file):
    """Writes collapsed stacks, which flame graph viewers read, and prints the hottest functions.

    Only the thread that holds the interpreter's lock is sampled, so time inside gRPC's core and
    SQLite does not show.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    how = ["--gil", "--nonblocking", "--subprocesses", "--function", "--rate=250", "--format=raw"]
    command = [find_py_spy(), "record", *how, f"--pid={pid}", f"--output={file}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as spy:
        try:
            yield
        finally:
            spy.send_signal(signal.SIGINT)
    if file.exists():
        _print_hottest(file)
    else:
        print("    py-spy wrote no profile: the time was too short, or it may not attach")


def _print_hottest(file):
    samples = Counter()
    for line in file.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        samples[stack.rpartition(";")[2]] += int(count)
    print(f"    {file}: {samples.total():,} samples")
    for function, count in samples.most_common(_FUNCTIONS_SHOWN):
        print(f"    {count / samples.total():6.1%}  {function}")
