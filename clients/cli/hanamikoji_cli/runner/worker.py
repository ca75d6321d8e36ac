"""A process that holds one more copy of a Python bot. `workers` is the other end.

Calls come pickled on standard input, and each is answered under its number.
"""

import os
import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import IO, Any

from hanamikoji.game.actions import Action
from hanamikoji_cli.runner.children import take_stdout
from hanamikoji_cli.runner.python_bots import load_python_bot
from hanamikoji_cli.runner.spec import parse_spec
from hanamikoji_client.bot import Bot, Resign
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import checked_choice, tell

LOADING = 0
"""The number under which a worker says that it is ready."""


def call(bot: Bot, method: str, argument: Any) -> tuple[Action | None, float]:
    """What the method gives, and the seconds of CPU that it took."""
    started = time.thread_time()
    action = None
    if method == "choose":
        action = checked_choice(bot, argument)
    else:
        tell(getattr(bot, method), argument)
    return action, time.thread_time() - started


def _send(pipe: IO[bytes], number: int, outcome: object) -> None:
    with suppress(OSError):  # The parent has gone, and so will this process.
        pipe.write(pickle.dumps((number, outcome)))
        pipe.flush()


def _serve(text: str, threads: int) -> None:
    calls = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # The bot's own input() must not eat a call.
    answers = take_stdout()
    try:
        bot = load_python_bot(parse_spec(text))
    except BotError as error:
        _send(answers, LOADING, error)
        return
    _send(answers, LOADING, (None, 0.0))
    sending = Lock()

    def answer(number: int, method: str, argument: object) -> None:
        outcome: object
        try:
            outcome = call(bot, method, argument)
        except Resign:
            outcome = Resign()
        except BotError as error:
            outcome = error
        with sending:
            _send(answers, number, outcome)

    with ThreadPoolExecutor(threads) as pool, suppress(EOFError):
        while True:
            pool.submit(answer, *pickle.load(calls))


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))
