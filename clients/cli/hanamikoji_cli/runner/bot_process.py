"""Any BOT as a process of its own, which plays what it is assigned."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

from hanamikoji_cli.runner.children import STDERR, Children, Process, how_it_ended, our_module
from hanamikoji_cli.runner.spec import BotSpec, Kind
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import BotError


class BotProcess:
    def __init__(self, process: Process, report: IO[bytes]) -> None:
        self._process = process
        self._report = report

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def wait(self, seconds: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self.exit_code

    def fault(self) -> BotError:
        """Why it has ended, for a caller that did not expect it to."""
        self._report.seek(0)
        if report := self._report.read():
            return BotError(*json.loads(report))
        exit_code = self._process.wait()
        if exit_code == 0:
            return BotError("the program exited while it had games to play")
        return BotError(f"the program crashed: it {how_it_ended(exit_code)}")


@contextmanager
def bot_process(
    spec: BotSpec, assignment: Assignment, *, paced_for_ms: int | None = None
) -> Iterator[BotProcess]:
    """A `grpc:` command runs as it is, and `bot_main` makes one of any other BOT.

    Given the move time, a quick bot plays more games at once than it is assigned: see `pacing`.
    """
    pacing = [] if paced_for_ms is None else [str(paced_for_ms)]
    is_ours = spec.kind is not Kind.GRPC
    with TemporaryFile() as report, Children() as children:
        process = children.start(
            [*our_module("bot_main"), spec.text, *pacing] if is_ours else spec.command,
            stdin=None if spec.is_human else subprocess.DEVNULL,
            stdout=report if is_ours else STDERR,
            environment=assignment.environment(),
        )
        yield BotProcess(process, report)
