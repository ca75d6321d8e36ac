"""The process that `bot_process` starts: `bot_main BOT [MOVE_TIME_MS]`.

Its assignment comes in the environment. If it fails, it says why on standard output, as JSON.
"""

import json
import logging
import sys

from hanamikoji_cli.runner.children import take_stdout
from hanamikoji_cli.runner.loading import load_bot
from hanamikoji_cli.runner.pacing import Pacing
from hanamikoji_cli.runner.signals import unwind_on_sigterm
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import ArenaError, BotError
from hanamikoji_client.stream.player import play_on


def _play(text: str, move_time_ms: str = "") -> None:
    assignment = Assignment.from_environment()
    games = assignment.concurrency
    link = assignment._replace(concurrency=1 if move_time_ms else games).link(patient=True)
    timer = None
    if move_time_ms:
        timer = Pacing(int(move_time_ms) / 1000, games, link.change_concurrency).note
    with load_bot(text, games) as bot:
        play_on(link, bot, assignment.tournaments, games, on_thought=timer)


def _main() -> int:
    report = take_stdout()
    # The parent runs the server, so it knows of lost games and connections already.
    logging.getLogger("hanamikoji_client").setLevel(logging.ERROR)
    with report, unwind_on_sigterm():
        try:
            _play(*sys.argv[1:])
        except ArenaError as error:
            details = error.details if isinstance(error, BotError) else ""
            report.write(json.dumps([str(error), details]).encode())
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main())
