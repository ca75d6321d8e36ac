"""Finding out how many games at once suit a bot in a local match."""

from collections.abc import Callable

from hanamikoji_client.assignment import MAX_CONCURRENCY

# Two games' worth, so that every kind of decision is among them.
_DECISIONS_TO_JUDGE_BY = 24
_SECONDS_OF_A_THINKER = 0.1
# The share of the move time that a decision may spend queued behind those of other games.
_QUEUEING_SHARE = 0.05
# What a decision costs besides the bot's thought, generously.
_SECONDS_OF_OUR_OWN = 0.00005


class Pacing:
    """Times a bot's first decisions, in one game at a time, and then asks for more games.

    A bot that thinks gets a game for each core. A quick one gets many more, since its games go
    as fast as the frames are full. The change is made while the bot's only game waits for its
    reply, so no notice can be lost in the gap between the two streams.
    """

    def __init__(self, move_time: float, cores: int, change: Callable[[int], None]) -> None:
        self._move_time = move_time
        self._cores = cores
        self._change = change
        self._times: list[float] = []

    def note(self, seconds: float) -> bool:
        """Takes the time of a decision that is about to be answered. True once it has enough."""
        self._times.append(seconds)
        steady = self._times[1:]  # The first may include a program's start.
        if sum(steady) > _SECONDS_OF_A_THINKER:
            games = self._cores
        elif len(steady) == _DECISIONS_TO_JUDGE_BY:
            mean = sum(steady) / len(steady) + _SECONDS_OF_OUR_OWN
            affordable = int(self._move_time * _QUEUEING_SHARE / mean)
            games = max(self._cores, min(affordable, MAX_CONCURRENCY))
        else:
            return False
        self._change(games)
        return True
