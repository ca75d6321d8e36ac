"""What the commands that run a BOT have in common."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from cyclopts import Parameter, validators

from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.runner.signals import unwind_on_sigterm
from hanamikoji_cli.runner.spec import BotSpecError
from hanamikoji_cli.terminal.output import note
from hanamikoji_client.assignment import MAX_CONCURRENCY
from hanamikoji_client.errors import BotError

BotArgument = Annotated[
    str,
    Parameter(
        help="A Python file; `exec:COMMAND`; `grpc:COMMAND`; or random, greedy, search or human."
    ),
]
Concurrency = Annotated[
    int, Parameter(metavar="N", validator=validators.Number(gte=1, lte=MAX_CONCURRENCY))
]


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def running_bots() -> Iterator[None]:
    """Shows the SDK's log, and a failed bot's traceback and position above the one-line error."""
    log = logging.getLogger("hanamikoji_client")
    handler, level = _Notes(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False  # Or a bot that sets up logging would show each line twice.
    try:
        with unwind_on_sigterm():
            yield
    except BotSpecError as error:
        raise UsageError(str(error)) from None
    except BotError as error:
        for line in error.details.splitlines():
            note(line.expandtabs())
        raise
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True
