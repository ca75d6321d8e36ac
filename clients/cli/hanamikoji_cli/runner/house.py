"""House bots that stay online beside a server, so that a lone author has someone to play."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from hanamikoji_cli.runner.bot_process import bot_process
from hanamikoji_cli.runner.spec import parse_spec
from hanamikoji_client.assignment import Assignment

# `search` takes a core while it thinks, and the server needs the rest.
_GAMES_AT_ONCE = {"random": 64, "greedy": 64, "search": 1}
_POLL_SECONDS = 0.2


@contextmanager
def house_bots(address: str, tokens: dict[str, str]) -> Iterator[None]:
    """Keeps each bot that has a token online, in its own process, until exit."""
    leaving = Event()
    keepers = [
        Thread(
            target=_keep_online,
            args=(name, Assignment(address, token, concurrency=_GAMES_AT_ONCE[name]), leaving),
            name=f"house {name}",
            daemon=True,
        )
        for name, token in tokens.items()
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        leaving.set()
        for keeper in keepers:
            keeper.join()


def _keep_online(name: str, assignment: Assignment, leaving: Event) -> None:
    while not leaving.is_set():
        with bot_process(parse_spec(name), assignment) as bot:
            while (exit_code := bot.exit_code) is None:
                if leaving.wait(_POLL_SECONDS):
                    return
            # It exits with 1 when it is turned away: banned, say, or replaced by another node's.
            if exit_code == 1:
                print(f"The house bot {name} has stopped: {bot.fault()}", file=sys.stderr)
                return
        leaving.wait(1)
