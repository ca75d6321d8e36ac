"""A network trained by self-play, with as much search as the clock allows. See docs/learning.md."""

import os
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from hanamikoji_client import Action, Bot, Decision
from hanamikoji_client.encoding import ACTIONS
from hanamikoji_client.learning import lookahead
from hanamikoji_client.learning.network import EXPERT_WEIGHTS, Network

SHARE_OF_MOVE_TIME = 0.9
# On a busy machine a batch of rollouts may take longer than the one before it. This much is kept
# for that: in the bank if there is one, and otherwise from the move's time.
SAFETY_MARGIN_SECONDS = 0.025
# What a batch is taken to need, until one has been timed.
USUAL_BATCH_SECONDS = 0.025
# Past this, more rollouts hardly ever change the choice.
MOST_SECONDS = 2.0


class Expert(Bot):
    """`expert`, or the same bot with weights that `hanamikoji train` wrote."""

    def __init__(
        self, weights: str | os.PathLike[str] = EXPERT_WEIGHTS, *, search: bool = True
    ) -> None:
        if Path(weights).is_char_device():  # As a sandbox shows a file that it hides.
            raise PermissionError(
                "a submission cannot use expert's weights: make your own with 'hanamikoji train'"
            )
        self._network = Network.load(weights)
        self._search = search

    def choose(self, decision: Decision) -> Action:
        # Its chances come from the module's, which `hanamikoji match --seed` fixes.
        rng = np.random.default_rng(random.getrandbits(64))
        actions, liking = lookahead.likings(self._network, decision)
        # With this noise each action is the best liked as often as the network would play it.
        liking += rng.gumbel(size=len(actions))
        batches = (
            batches_within(decision.move_time_left, decision.bank_left) if self._search else ()
        )
        best = lookahead.best_action(self._network, decision, actions, liking, batches, rng)
        return ACTIONS[best]


def batches_within(
    move_time: float, bank: float, clock: Callable[[], float] = time.perf_counter
) -> Iterator[float]:
    """Yields the share of the time that is used, for as long as one more batch would fit."""
    margin = max(SAFETY_MARGIN_SECONDS - bank, 0)
    seconds = min(move_time * SHARE_OF_MOVE_TIME - margin, MOST_SECONDS)
    start, used, last_batch = clock(), 0.0, USUAL_BATCH_SECONDS
    while used + last_batch < seconds:
        yield used / seconds
        last_batch = clock() - start - used
        used += last_batch


choose: Callable[[Decision], Action]


def __getattr__(name: str) -> Callable[[Decision], Action]:
    """`choose` is made when it is first asked for, since a bot from `train` must do without it."""
    global choose
    if name != "choose":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    choose = Expert().choose
    return choose
