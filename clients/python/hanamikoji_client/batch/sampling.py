"""Decks and moves that lead to a view, with the cards that it does not show dealt at random."""

import numpy as np

from hanamikoji.game.actions import ActionKind
from hanamikoji.game.view import Side, View
from hanamikoji_client.batch.lookups import FACE_DOWN_ACTION, ONE_CARD, Integers
from hanamikoji_client.encoding import ACTION_NUMBERS
from hanamikoji_client.model import FACE_DOWN_CARDS, unseen_cards

# A player gets ten cards in a round: six dealt, and four drawn in turn.
_DEALT, _RECEIVED = 6, 10


def imagine_rounds(
    view: View, size: int, rng: np.random.Generator
) -> tuple[Integers, list[Integers]]:
    """`size` decks, and for each move so far its number in each of those games."""
    unseen = rng.permuted(np.tile(np.array(unseen_cards(view), np.int8), (size, 1)), axis=1)
    columns = iter(unseen.T)
    # Each side's cards, in the order in which it uses them, so that every move is legal.
    cards: dict[Side, list[Integers]] = {Side.ME: [], Side.OPPONENT: []}
    spent_before_turn = []
    moves: list[Integers] = []
    for side, kind, action in view.moves:
        if action is None:
            used = [next(columns) for _ in range(FACE_DOWN_CARDS[kind])]
            moves.append(FACE_DOWN_ACTION[ONE_CARD[used].sum(axis=0)])
        else:
            used = [np.full(size, card, np.int8) for card in action.cards]
            moves.append(np.full(size, ACTION_NUMBERS[action]))
        if kind is not ActionKind.TAKE:
            if side is Side.OPPONENT:
                spent_before_turn.append(len(cards[side]))
            cards[side] += used
    cards[Side.ME] += [np.full(size, card, np.int8) for card in view.hand]
    mine, theirs = (
        np.stack(known + [next(columns) for _ in range(_RECEIVED - len(known))], axis=1)
        for known in cards.values()
    )
    _shuffle_draws(theirs, spent_before_turn, rng)
    first, second = (mine, theirs) if view.starter is Side.ME else (theirs, mine)
    draws = np.stack([first[:, _DEALT:], second[:, _DEALT:]], axis=2).reshape(size, -1)
    return np.column_stack([next(columns), first[:, :_DEALT], second[:, :_DEALT], draws]), moves


def _shuffle_draws(cards: Integers, spent_before_turn: list[int], rng: np.random.Generator) -> None:
    """Makes any card in the hand on an earlier turn equally likely to be the one just drawn."""
    games = np.arange(len(cards))
    for turn, spent in reversed(list(enumerate(spent_before_turn))):
        drawn = _DEALT + turn
        other = rng.integers(spent, drawn + 1, len(cards))
        cards[games, drawn], cards[games, other] = cards[games, other], cards[games, drawn]
