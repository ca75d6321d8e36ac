"""Running a program, reading what it prints, and ending all that it started."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.processes import kill_tree, wait_for

PATIENCE_S = 90
# The starter's `python` and `hanamikoji` must be this environment's.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


class Program:
    """Keyword arguments are HANAMIKOJI_ variables; none is inherited."""

    def __init__(self, words, folder, log, **settings):
        program = folder / words[0] if "/" in words[0] else shutil.which(words[0], path=PATH)
        assert program, f"'make starters' needs {words[0]} on the PATH"
        environment = {
            **{name: text for name, text in os.environ.items() if "HANAMIKOJI" not in name},
            "MAKELEVEL": "0",  # Under `make starters`, a build's make would name each folder.
            "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",  # For a quick build. A sandbox still optimises.
            **{f"HANAMIKOJI_{name.upper()}": str(value) for name, value in settings.items()},
            "PATH": PATH,
        }
        self._stdout, self._stderr = log.with_suffix(".out"), log.with_suffix(".err")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self._process = subprocess.Popen(
                [program, *words[1:]],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def stdout(self):
        return self._stdout.read_text("utf-8", "replace")

    @property
    def output(self):
        return self.stdout + self._stderr.read_text("utf-8", "replace")

    @property
    def running(self):
        return self._process.poll() is None

    def exit_code(self, seconds=PATIENCE_S):
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        assert not self.running, f"It is still running:\n{self.output}"
        # As a shell shows it. Python and npm end an interrupted run by dying of the signal.
        code = self._process.returncode
        return code if code >= 0 else 128 - code

    def succeed(self, seconds=PATIENCE_S):
        assert self.exit_code(seconds) == 0, self.output
        return self.stdout

    def wait_for(self, pattern):
        with suppress(AssertionError):  # The one below shows the output.
            wait_for(lambda: not self.running or re.search(pattern, self.output), PATIENCE_S)
        assert re.search(pattern, self.output), self.output

    def press_ctrl_c(self):
        """As a terminal does, this signals the program and all that it has started."""
        os.killpg(self._process.pid, signal.SIGINT)

    @contextmanager
    def suspended(self):
        os.killpg(self._process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self._process.pid, signal.SIGCONT)

    def kill(self):
        if self.running:
            kill_tree(self._process)
        with suppress(ProcessLookupError):  # A bot can outlive the tool that started it.
            os.killpg(self._process.pid, signal.SIGKILL)
