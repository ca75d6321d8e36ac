"""Runs the installed `hanamikoji` command as a user would."""

import os
import subprocess
import sysconfig
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.processes import kill_tree

HANAMIKOJI = Path(sysconfig.get_path("scripts"), "hanamikoji")

_PATIENCE_SECONDS = 900


@contextmanager
def running(folder, *command):
    """The caller reads the process's output to its end. The command must succeed."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("HANAMIKOJI_")}
    environment = inherited | {"HANAMIKOJI_HOME": str(folder / "user")}
    log = folder / "command.log"
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as process,
    ):
        impatience = threading.Timer(_PATIENCE_SECONDS, kill_tree, [process])
        impatience.start()
        try:
            yield process
            assert process.wait() == 0, f"{command} failed: {log.read_text()}"
        finally:
            impatience.cancel()
            if process.poll() is None:
                kill_tree(process)


def run(folder, *command):
    with running(folder, *command) as process:
        return process.stdout.read()
