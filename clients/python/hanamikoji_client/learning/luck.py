"""How much the cards helped one seat in a game.

Each deal and each draw adds the critic's value after it, less the mean over all that could have
come instead. No player knows what will come, so the sum has mean zero whoever plays, and however
wrong the critic is. A better critic only takes more of the variance out of a result.
"""

import zlib
from itertools import groupby

import numpy as np

from hanamikoji.game.replay import Step
from hanamikoji.game.state import DECK_SIZE, State
from hanamikoji_client.batch.games import GameBatch, shuffled_decks
from hanamikoji_client.batch.lookups import Integers
from hanamikoji_client.encoding import ACTION_NUMBERS
from hanamikoji_client.learning.network import Network

# There are too many deals to try them all.
OTHER_DEALS = 32


def luck_of(network: Network, steps: list[Step]) -> float:
    """For seat 0, in games won: 0.25 is a quarter of a win that the cards gave it."""
    luck = 0.0
    for _, of_round in groupby(steps, lambda step: step.before.round):
        played = list(of_round)
        luck += _luck_of_deal(network, played[0].before)
        for step in played:
            if step.after.next_draw > step.before.next_draw:
                luck += _luck_of_draw(network, step.after)
    return luck / 2


def _luck_of_deal(network: Network, state: State) -> float:
    # Seeded by the deck: one fixed set of other deals would put the same error into every game.
    rng = np.random.default_rng(zlib.crc32(bytes(state.deck)))
    decks = np.vstack([state.deck, shuffled_decks(OTHER_DEALS, rng)])
    values = network.values(_with_decks(state, decks))
    return float(values[0] - values[1:].mean())


def _luck_of_draw(network: Network, state: State) -> float:
    drawn = state.next_draw - 1
    # The card itself, each one under it, and the one that was removed.
    places = [*range(drawn, DECK_SIZE), 0]
    decks = np.tile(state.deck, (len(places), 1))
    for deck, place in zip(decks, places, strict=True):
        deck[[drawn, place]] = deck[[place, drawn]]
    values = network.values(_with_decks(state, decks))
    return float(values[0] - values.mean())


def _with_decks(state: State, decks: Integers) -> GameBatch:
    """The position that the same moves reach with each of these decks."""
    size = len(decks)
    signs = [{0: 1, 1: -1, None: 0}[holder] for holder in state.favors]
    favors = np.tile(np.array(signs, np.int8), (size, 1))
    games = GameBatch(decks, np.full(size, state.round), favors, state.max_rounds)
    for _, action in state.moves:
        games.apply(np.full(size, ACTION_NUMBERS[action]))
    return games
