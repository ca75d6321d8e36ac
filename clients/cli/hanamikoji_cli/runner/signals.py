"""Stopping on SIGTERM as tidily as on Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class _Terminated(BaseException):
    """Not a SystemExit, which inside `choose` would be taken for the bot's own doing."""


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


@contextmanager
def unwind_on_sigterm() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    except _Terminated:
        raise SystemExit(128 + signal.SIGTERM) from None
    finally:
        signal.signal(signal.SIGTERM, before)
