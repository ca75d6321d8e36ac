"""A bot against an opponent called `random`, on a real server."""

from contextlib import contextmanager

from tests.peers import PromptBot


@contextmanager
def cup(organiser, flags):
    organiser.json("tournament", "create", "cup", "--players", "2", *flags.split())
    with PromptBot([organiser.address], organiser.token("random")):
        organiser.json("tournament", "enter", "cup", "--name", "random")
        yield


def endings(organiser):
    """Oldest first."""
    return [game["termination"] for game in reversed(organiser.json("game", "list")["games"])]
