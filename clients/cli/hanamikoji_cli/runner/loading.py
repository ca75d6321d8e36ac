"""From a BOT argument to something that chooses."""

from collections.abc import Iterator
from contextlib import contextmanager

from hanamikoji_cli.runner.children import Children, cores
from hanamikoji_cli.runner.exec_bot import ExecBot
from hanamikoji_cli.runner.python_bots import load_python_bot
from hanamikoji_cli.runner.spec import BotSpec, BotSpecError, Kind, parse_spec
from hanamikoji_cli.runner.workers import SpreadBot
from hanamikoji_client.bot import Bot

# More copies than cores help only a program that waits.
_MOST_WAITING_COPIES = 32
_INSTANT_HOUSE_BOTS = ("random", "greedy")


@contextmanager
def load_bot(bot: str | BotSpec, concurrency: int = 1) -> Iterator[Bot]:
    """A bot that may be called from `concurrency` threads. With 1, Python runs in this process.

    Ask it through `faults.checked_choice`. Raises BotSpecError or BotError.
    """
    spec = parse_spec(bot) if isinstance(bot, str) else bot
    if spec.kind is Kind.GRPC:
        raise BotSpecError("a grpc: bot only plays on a server: use a Python file or exec:COMMAND")
    if spec.is_human and concurrency > 1:
        raise BotSpecError("human plays one game at a time: leave out --concurrency")
    with Children() as children:
        if spec.kind is Kind.EXEC:
            copies = min(concurrency, max(cores(), _MOST_WAITING_COPIES))
            yield ExecBot(children, spec.command, copies)
            return
        local = load_python_bot(spec)
        processes = min(concurrency, cores())
        if processes == 1 or (spec.kind is Kind.HOUSE and spec.name in _INSTANT_HOUSE_BOTS):
            yield local
        else:
            yield SpreadBot(children, spec.text, local, processes=processes, threads=concurrency)
