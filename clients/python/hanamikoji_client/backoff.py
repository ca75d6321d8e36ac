"""How long to wait before trying a server again."""

import random
from collections.abc import Iterator


def pauses(first: float, longest: float) -> Iterator[float]:
    """In seconds: doubling, and jittered so that a restarted server is not called all at once."""
    jitter = random.Random()  # Not the shared one, which a bot's author may have seeded.
    pause = first
    while True:
        yield pause * jitter.uniform(0.5, 1)
        pause = min(2 * pause, longest)
