"""House bots that stay online beside a server, so that a lone author has someone to play."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from hanamikoji_cli.runner import house_main
from hanamikoji_cli.runner.children import module_command
from hanamikoji_cli.runner.grpc_program import grpc_program
from hanamikoji_cli.runner.spec import BotSpec, Kind
from hanamikoji_client.assignment import Assignment

# `search` and `expert` each take a core while they think, and the server needs the rest.
_GAMES_AT_ONCE = {"random": 64, "greedy": 64, "search": 1, "expert": 1}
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
    spec = BotSpec(Kind.GRPC, name, (*module_command(house_main.__name__), name))
    while not leaving.is_set():
        with grpc_program(spec, assignment) as bot:
            while not bot.has_ended():
                if leaving.wait(_POLL_SECONDS):
                    return
            if bot.exit_code == house_main.TURNED_AWAY:
                return
        leaving.wait(1)
