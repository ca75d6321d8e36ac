"""Putting any BOT on a server, where the server holds the clock."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import Protocol

from hanamikoji_cli.runner.children import Children, cores
from hanamikoji_cli.runner.copies.pool import CopyPool, Recovers
from hanamikoji_cli.runner.copies.starting import start_copies
from hanamikoji_cli.runner.grpc_program import grpc_program
from hanamikoji_cli.runner.python_bots import LoadedBot, in_this_process
from hanamikoji_cli.runner.spec import BotSpec, Kind
from hanamikoji_cli.runner.versions import version_of
from hanamikoji_cli.terminal.output import note
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.bot import Bot
from hanamikoji_client.errors import BotError
from hanamikoji_client.stream.player import play_on

_MOST_COPIES = 32
_SECONDS_TO_HANG_UP = 0.5


class RunningBot(Protocol):
    def has_ended(self, within: float = 0) -> bool: ...

    def fault(self) -> BotError:
        """Why it has ended, for a caller that did not expect it to."""


def _never(*_: object) -> bool:
    return False


@contextmanager
def loaded_bot(
    spec: BotSpec,
    games_at_once: int,
    load_seconds: float | None,
    recovers: Recovers = _never,
    *,
    in_process: bool = False,
) -> Iterator[LoadedBot]:
    """A Python or `exec:` bot, with a copy for each game, to be called from as many threads.

    `in_process` puts a Python bot in this process, where a debugger can follow it.
    """
    copies = min(games_at_once, max(_MOST_COPIES, cores()))
    with ExitStack() as stack:
        # So many games suit only a bot that waits or is quick, for which threads do as well.
        if spec.kind is not Kind.EXEC and (in_process or copies < games_at_once):
            loaded = stack.enter_context(in_this_process(spec))
        else:
            started = start_copies(stack.enter_context(Children()), spec, copies, load_seconds)
            pool = CopyPool(started, games_at_once, recovers)
            loaded = LoadedBot(pool, started[0].files_loaded, started[0].warning)
        if loaded.warning:
            note(loaded.warning)
        yield loaded


@contextmanager
def running_bot(
    spec: BotSpec,
    assignment: Assignment,
    load_seconds: float | None = None,
    recovers: Recovers = _never,
) -> Iterator[RunningBot]:
    """The bot plays its assignment until the block ends. Raises BotError if it does not load."""
    if spec.kind is Kind.GRPC:
        with grpc_program(spec, assignment._replace(version=version_of(spec))) as program:
            yield program
        return
    with ExitStack() as stack:
        bot, files, _ = stack.enter_context(
            loaded_bot(spec, assignment.concurrency, load_seconds, recovers)
        )
        thread = _BotThread(bot, assignment._replace(version=version_of(spec, files)))
        stack.callback(thread.close)
        yield thread


class _BotThread:
    """The SDK on a thread of this process. It ends by itself once the copies are stopped."""

    def __init__(self, bot: Bot, assignment: Assignment) -> None:
        self._link = assignment.link(patient=True)
        self._error: BaseException | None = None
        self._thread = Thread(target=self._play, args=(bot, assignment), name="bot", daemon=True)
        self._thread.start()

    def has_ended(self, within: float = 0) -> bool:
        self._thread.join(within)
        return not self._thread.is_alive()

    def fault(self) -> BotError:
        if isinstance(self._error, BotError):
            return self._error
        raise self._error or AssertionError("the bot has not failed")

    def close(self) -> None:
        self._link.close()
        self._thread.join(_SECONDS_TO_HANG_UP)  # Python must not exit while it is inside gRPC.

    def _play(self, bot: Bot, assignment: Assignment) -> None:
        try:
            play_on(self._link, bot, assignment.tournaments, assignment.concurrency)
        except BaseException as error:
            self._error = error
