"""Sharing out jobs, such as games, among tables.

Each table is a process, so that it times its bots undisturbed, and so that quick bots can use
every core.
"""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Protocol, TypeVar

from hanamikoji_cli.errors import Failure
from hanamikoji_cli.runner.children import SECONDS_TO_FINISH, Children, unpickled
from hanamikoji_cli.runner.process_groups import Process

_TABLE_MAIN = "hanamikoji_cli.runner.tables.table_main"
_SECONDS_BETWEEN_NONES = 0.1

_Job = TypeVar("_Job", contravariant=True)
_Event = TypeVar("_Event", covariant=True)
# An event, the error that stops a table, or None when it has finished a job.
_Inbox = SimpleQueue[tuple[Process, Any]]


class Table(Protocol[_Job, _Event]):
    def play(self, job: _Job, /) -> Iterator[_Event]:
        """Yields only between games."""


def at_tables(
    open_table: Callable[[Children], Table[_Job, _Event]],
    jobs: Iterable[_Job],
    count: int,
    *,
    jobs_ahead: int = 1,
    has_keyboard: bool = False,
) -> Generator[_Event | None, None, None]:
    """What happens, and None now and then. Close it to stop the tables.

    `open_table` is called in each table's process. It, the jobs and the events are pickled.
    """
    waiting = iter(jobs)
    inbox: _Inbox = SimpleQueue()

    def give_a_job(table: Process) -> bool:
        if (job := next(waiting, None)) is not None:
            _send(table, job)
        return job is not None

    # A table needs time to let its own copies finish.
    with Children(seconds_to_finish=3 * SECONDS_TO_FINISH) as children:
        tables = [children.start_module(_TABLE_MAIN, has_keyboard) for _ in range(count)]
        for table in tables:
            _send(table, open_table)
            Thread(target=_read, args=(children, table, inbox), name="table", daemon=True).start()
        unfinished = sum(map(give_a_job, tables * jobs_ahead))
        while unfinished:
            try:
                table, event = inbox.get(timeout=_SECONDS_BETWEEN_NONES)
            except Empty:
                yield None
                continue
            if isinstance(event, BaseException):
                raise event
            if event is not None:
                yield event
            elif not give_a_job(table):
                unfinished -= 1


def _send(table: Process, message: object) -> None:
    assert table.stdin
    with suppress(OSError):  # If it has died, the reader will say so.
        table.stdin.write(pickle.dumps(message))
        table.stdin.flush()


def _read(children: Children, table: Process, inbox: _Inbox) -> None:
    assert table.stdout
    with table.stdout as pipe:
        for event in unpickled(pipe):
            inbox.put((table, event))
    ending = children.how_it_ended(table)
    inbox.put((table, Failure(f"a process that referees the games {ending}")))
