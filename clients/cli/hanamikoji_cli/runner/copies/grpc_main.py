"""The process of a `grpc:` bot's copy. To its parent it is like a Python bot's."""

from collections.abc import Iterator
from contextlib import contextmanager

from hanamikoji_cli.runner.copies.grpc_bot import grpc_bot
from hanamikoji_cli.runner.copies.python_main import serve
from hanamikoji_cli.runner.python_bots import LoadedBot
from hanamikoji_cli.runner.spec import BotSpec


@contextmanager
def _connected(spec: BotSpec) -> Iterator[LoadedBot]:
    with grpc_bot(spec, load_seconds=float("inf")) as bot:  # The parent keeps the time.
        yield LoadedBot(bot, files=[])


if __name__ == "__main__":
    serve(_connected)
