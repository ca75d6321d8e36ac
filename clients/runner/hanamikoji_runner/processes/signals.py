"""Stopping on SIGTERM and SIGHUP as tidily as on Ctrl-C, and at a moment of our choosing."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

_TERMINATIONS = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]


class _Terminated(BaseException):
    """Not a SystemExit, which inside `choose` would be taken for the bot's own doing."""


def _terminate(number: int, _frame: object) -> NoReturn:
    raise _Terminated(number)


@contextmanager
def unwind_on_termination() -> Iterator[None]:
    try:
        with _handling(_TERMINATIONS, _terminate):
            yield
    except _Terminated as terminated:
        raise SystemExit(128 + terminated.args[0]) from None


@contextmanager
def signals_held_back() -> Iterator[list[int]]:
    """Lists the signals that ask us to stop. The first takes effect only when the block ends."""
    held: list[int] = []
    with _handling([signal.SIGINT, *_TERMINATIONS], lambda number, _: held.append(number)):
        yield held
    if held:
        signal.raise_signal(held[0])


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so."""
    is_main = threading.current_thread() is threading.main_thread()
    heeded = [each for each in numbers if is_main and signal.getsignal(each) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
