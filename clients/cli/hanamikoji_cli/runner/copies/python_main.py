"""The process of a Python bot's copy. It calls the bot on its main thread, until its input ends.

It reads pickles: first the bot's spec, and then encoded decisions, and notices with the names of
their methods. It answers each with a line: an action or "resign" for a decision, and a JSON object
for all else and for a fault. Nothing that comes from the bot's process is ever unpickled.
"""

import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from types import FrameType
from typing import Any

from hanamikoji_cli.runner.children import take_pipes, unpickled
from hanamikoji_cli.runner.copies.decision_bytes import read_decision
from hanamikoji_cli.runner.python_bots import LoadedBot, load_python_bot
from hanamikoji_cli.runner.spec import BotSpec
from hanamikoji_client.bot import Bot, Resign, listens_to
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import checked_choice, stack_of, tell
from hanamikoji_client.notices import METHODS

if sys.platform == "win32":
    SHOW_STACK, _SHOW_STACK_ARRIVES_AS = signal.CTRL_BREAK_EVENT, signal.SIGBREAK
else:
    SHOW_STACK = _SHOW_STACK_ARRIVES_AS = signal.SIGQUIT


def serve(load: Callable[[BotSpec], AbstractContextManager[LoadedBot]]) -> None:
    pipe, answers = take_pipes()
    requests = unpickled(pipe)

    def answer(line: str | dict[str, Any]) -> None:
        with suppress(OSError):  # The parent has gone, so the input is about to end.
            answers.write((line if isinstance(line, str) else json.dumps(line)).encode() + b"\n")
            answers.flush()

    def show_stack(_number: int, frame: FrameType | None) -> None:
        answer({"stack": stack_of(frame)})
        os._exit(1)

    signal.signal(_SHOW_STACK_ARRIVES_AS, show_stack)
    if (spec := next(requests, None)) is None:
        return
    try:
        with load(spec) as (bot, files, warning):
            methods = [method for method in METHODS.values() if listens_to(bot, method)]
            answer({"methods": methods, "files": [*map(str, files)], "warning": warning})
            for request in requests:
                answer(_handle(bot, request))
    except BotError as fault:
        answer({"fault": str(fault), "details": fault.details})
    except KeyboardInterrupt:
        answer({"interrupted": True})


def _handle(bot: Bot, request: Any) -> str:
    if not isinstance(request, bytes):
        method, notice = request
        tell(getattr(bot, method), notice)
        return "{}"
    try:
        return str(checked_choice(bot, read_decision(request)))
    except Resign:
        return "resign"


if __name__ == "__main__":
    serve(lambda spec: nullcontext(load_python_bot(spec)))
