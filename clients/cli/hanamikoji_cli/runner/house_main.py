"""The process of a house bot that `house` keeps online. Its assignment comes in the environment."""

import logging
import sys
from importlib import import_module

from hanamikoji_client.assignment import Assignment
from hanamikoji_client.bot import as_bot
from hanamikoji_client.errors import ArenaError
from hanamikoji_client.stream.player import play_on

TURNED_AWAY = 1
"""The exit code of a bot that is banned, say, or has been replaced by another node's."""

if __name__ == "__main__":
    # The server's own log tells of lost games and connections.
    logging.getLogger("hanamikoji_client").setLevel(logging.ERROR)
    name, assignment = sys.argv[1], Assignment.from_environment()
    bot = as_bot(import_module(f"hanamikoji_client.bots.{name}").choose)
    try:
        play_on(assignment.link(patient=True), bot, [], assignment.concurrency)
    except ArenaError as error:
        print(f"The house bot {name} has stopped: {error}", file=sys.stderr)
        sys.exit(TURNED_AWAY)
