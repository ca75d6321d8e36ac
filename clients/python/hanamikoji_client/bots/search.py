"""Tries its actions on many guesses at the hidden cards, with `greedy` playing each round out.

The time is shared out by successive halving: all candidates are tried for a while, the worse half
is dropped, and so on until one is left. It uses nothing but the public forward model.
"""

import math
import random
import time
from collections.abc import Callable

from hanamikoji.game.actions import Action
from hanamikoji.game.cards import GEISHAS
from hanamikoji.game.view import Side
from hanamikoji_client.bots import greedy
from hanamikoji_client.decision import Decision
from hanamikoji_client.model import GameState

SHARE_OF_MOVE_TIME = 0.8
# On a busy machine the process may be set aside just before its last look at the clock.
SAFETY_MARGIN_SECONDS = 0.03
# Past these, more rollouts hardly ever change the choice.
MOST_SECONDS = 2.0
MOST_GUESSES_PER_HALVING = 500
# Of up to a hundred legal actions, those that `greedy` likes least are not worth a rollout.
MOST_CANDIDATES = 32

RESULTS = {Side.ME: 1.0, Side.OPPONENT: -1.0, Side.NEITHER: 0.0}
# A favor carried into the next round wins its geisha's ties there.
WORTH_OF_CARRIED_CHARM = 0.03


def choose(decision: Decision, clock: Callable[[], float] = time.perf_counter) -> Action:
    allowed = decision.move_time_left * SHARE_OF_MOVE_TIME - SAFETY_MARGIN_SECONDS
    return best_action(decision, min(allowed, MOST_SECONDS), clock)


def best_action(
    decision: Decision,
    seconds: float,
    clock: Callable[[], float] = time.perf_counter,
    rng: random.Random | None = None,
) -> Action:
    """With no time at all, this is what `greedy` would play."""
    actions = decision.legal_actions
    if len(actions) == 1:
        return actions[0]
    start = clock()
    gains = dict(zip(actions, greedy.gains_of(decision.view, actions), strict=True))
    candidates = sorted(actions, key=gains.__getitem__, reverse=True)[:MOST_CANDIDATES]
    totals = dict.fromkeys(candidates, 0.0)
    halvings = math.ceil(math.log2(len(candidates)))
    for halving in range(1, halvings + 1):
        deadline = start + seconds * halving / halvings
        for _ in range(MOST_GUESSES_PER_HALVING):
            # Every candidate meets the same guess, so that luck in the cards cancels out.
            guess = GameState.sample(decision, rng)
            results = [rollout(guess, action) for action in candidates if clock() < deadline]
            if len(results) < len(candidates):
                break
            for action, result in zip(candidates, results, strict=True):
                totals[action] += result
        candidates.sort(key=totals.__getitem__, reverse=True)
        del candidates[math.ceil(len(candidates) / 2) :]
    return candidates[0]


def rollout(guess: GameState, action: Action) -> float:
    """How the round ends after this action, from 1 for a won game to -1 for a lost one."""
    state = guess.copy()
    state.apply(action)
    while actions := state.legal_actions:
        if len(actions) == 1:
            state.apply(actions[0])
        else:
            state.apply(greedy.best_action(state.view(state.mover), actions))
    if state.winner is not None:
        return RESULTS[state.winner]
    favors = state.score().favors
    return WORTH_OF_CARRIED_CHARM * sum(RESULTS[favors[each]] * each.charm for each in GEISHAS)
