"""Streams from the server that go on after it has been away."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from hanamikoji_cli.remote.calls import Unreachable
from hanamikoji_client.backoff import pauses

T = TypeVar("T")

_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 3.0


def resumed(
    open_stream: Callable[[], Iterable[T]],
    *,
    tries: int | None = None,
    on_break: Callable[[], None] = lambda: None,
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[T]:
    """Opens the stream again whenever it breaks, with so many tries each time.

    Without `tries`, it goes on for as long as it is read, even if the server ends it.
    Raises Unreachable when the tries are used up, and at once if the server has never answered.
    """
    waits: Iterator[float] = iter(())
    while True:
        answered = False
        try:
            for item in open_stream():
                answered = True
                yield item
            if tries is not None:
                return
            raise Unreachable("the server has ended the stream")
        except Unreachable:
            if answered:
                on_break()
                waits = islice(pauses(_FIRST_PAUSE, _LONGEST_PAUSE), tries)
            if (pause := next(waits, None)) is None:
                raise
        sleep(pause)
