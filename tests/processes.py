"""Real processes of `hanamikoji`, to read, signal, kill and start again."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

HANAMIKOJI = [sys.executable, "-P", "-m", "hanamikoji_cli"]
START_SECONDS = 60


def wait_for(condition, seconds=60):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up after {seconds} s"
        time.sleep(0.02)
    return found


def free_port():
    """One below the range that the system hands out, so that it stays free across a restart."""
    for _ in range(1000):
        port = 15_000 + int.from_bytes(os.urandom(2)) % 15_000
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no free port")


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def started(*arguments, **options):
    """The command in a process of its own, which a test may signal."""
    command = [*HANAMIKOJI, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes | options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_tree(process)


def read_until(stream, words):
    """Returns the first line that has these words."""
    for line in stream:
        if words in line:
            return line
    raise AssertionError(f"the output ended without {words!r}")


class ServerProcess:
    def __init__(self, folder, *flags, command=HANAMIKOJI, **environment):
        folder.mkdir(parents=True, exist_ok=True)
        self.data = folder / "data"
        self.address = f"127.0.0.1:{free_port()}"
        self.listen = self.address
        self.process = None
        self._config = folder / "settings.toml"
        self._config.write_text("")
        self._log = folder / "server.log"
        self._command = command
        self._flags = flags
        self._environment = {"HANAMIKOJI_HOME": str(folder / "home"), **environment}

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        if self.process and self.process.poll() is None:
            kill_tree(self.process)

    @property
    def admin_token(self):
        given = self._environment.get("HANAMIKOJI_ADMIN_TOKEN")
        return given or (self.data / "admin.token").read_text().strip()

    @property
    def log_text(self):
        return self._log.read_text()

    def logged(self, event):
        lines = [json.loads(line) for line in self.log_text.split("\n")[:-1] if line[:1] == "{"]
        return [line for line in lines if event in line["event"]]

    def launch(self, settings=None):
        """`settings` is TOML, and holds for later starts too."""
        if settings is not None:
            self._config.write_text(settings)
        where = ["--listen", self.listen, "--data", self.data, "--config", self._config]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HANAMIKOJI_")}
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self._command, "serve", *where, *self._flags],
                stdout=subprocess.PIPE,
                stderr=log,
                env=inherited | self._environment,
            )

    def wait_until_ready(self):
        with self.process.stdout as output:
            ready = select.select([output], [], [], START_SECONDS)[0]
            line = output.readline() if ready else b""
        self.printed_address = line.decode().removeprefix("listening on ").strip()
        is_as_asked = self.printed_address == self.address or self.listen != self.address
        assert line.startswith(b"listening on ") and is_as_asked, self.log_text

    def start(self, settings=None):
        self.launch(settings)
        self.wait_until_ready()
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(START_SECONDS)

    def kill(self):
        self.stop(signal.SIGKILL)

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)
