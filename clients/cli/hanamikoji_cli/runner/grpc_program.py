"""A `grpc:` bot: one process, which connects by itself and plays what it is assigned."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hanamikoji_cli.runner.children import Children, has_exited
from hanamikoji_cli.runner.process_groups import Process
from hanamikoji_cli.runner.spec import BotSpec
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import BotError

SECONDS_TO_CONNECT = 900.0
"""Unless --load-time says otherwise. The command may be one that first builds the bot."""

LOOPBACK_SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),
    # Allows pings at any rate, as the real server does.
    ("grpc.http2.max_ping_strikes", 0),
    ("grpc.keepalive_permit_without_calls", 1),
)
"""For a server of ours that stands in for the real one."""


class GrpcProgram:
    def __init__(self, children: Children, spec: BotSpec, assignment: Assignment) -> None:
        self.assignment = assignment
        self._children = children
        self._spec = spec
        self._process = self._start()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def has_ended(self, within: float = 0) -> bool:
        return has_exited(self._process, within)

    def fault(self) -> BotError:
        """Why it has ended, for a caller that did not expect it to."""
        if self._process.wait() == 0:
            return BotError("the program exited while it had games to play")
        return BotError(f"the program crashed: it {self._children.how_it_ended(self._process)}")

    def interrupt(self) -> None:
        """As Ctrl-C would, if the program had been started from the terminal."""
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.send_signal(signal.CTRL_BREAK_EVENT)
            else:
                os.killpg(self._process.pid, signal.SIGINT)

    def restart(self) -> None:
        self._children.kill(self._process)
        self._process = self._start()

    def _start(self) -> Process:
        environment = self.assignment.environment()
        return self._children.start(self._spec.command, self._spec.folder, environment=environment)


def never_connected(seconds: float) -> BotError:
    return BotError(
        f"the bot never said Hello in {seconds:g}s: open PlayService.Play at HANAMIKOJI_SERVER, "
        "with HANAMIKOJI_TOKEN as the bearer token, and send a Hello; "
        "if it needs longer, give --load-time"
    )


@contextmanager
def grpc_program(spec: BotSpec, assignment: Assignment) -> Iterator[GrpcProgram]:
    with Children() as children:
        yield GrpcProgram(children, spec, assignment)
