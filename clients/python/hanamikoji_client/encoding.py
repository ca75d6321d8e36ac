"""Actions as numbers and decisions as arrays, for a bot that learns. docs/sdk.md has the layout.

Trained weights depend on every position here, so a released version of the encoding never changes.
"""

import numpy as np
from numpy.typing import NDArray

from hanamikoji.game.actions import ALL_ACTIONS, TURN_KINDS, ActionKind
from hanamikoji.game.cards import ALL_CARDS, GEISHAS, Cards, counts_in, holds, pile_of
from hanamikoji.game.view import Side, View
from hanamikoji_client.decision import Decision
from hanamikoji_client.model import unseen_cards

__all__ = ["ACTIONS", "ACTION_NUMBERS", "ENCODING_SIZE", "ENCODING_VERSION", "encode", "mask"]

ENCODING_VERSION = 1

ACTIONS = tuple(action for action in ALL_ACTIONS if holds(pile_of(ALL_CARDS), action.pile))
"""Every action that can ever be legal. Its place here is its number."""
ACTION_NUMBERS = {action: number for number, action in enumerate(ACTIONS)}

# An encoding is rows of one count for each geisha, then each side's turns, then two flags.
ROWS = 18
HAND = slice(4 * len(GEISHAS), 5 * len(GEISHAS))
TURNS = slice(ROWS * len(GEISHAS), ROWS * len(GEISHAS) + 2 * len(TURN_KINDS))
ENCODING_SIZE = TURNS.stop + 2


def mask(decision: Decision) -> NDArray[np.bool_]:
    """True at the number of each legal action."""
    legal = np.zeros(len(ACTIONS), np.bool_)
    legal[[ACTION_NUMBERS[action] for action in decision.legal_actions]] = True
    return legal


def encode(decision: Decision) -> NDArray[np.int8]:
    """What the deciding seat can see, as `ENCODING_SIZE` whole numbers from 0 to 5."""
    view = decision.view
    offer = view.offer
    rows = [
        [favor is Side.ME for favor in view.favors],
        [favor is Side.OPPONENT for favor in view.favors],
        view.my_cards,
        view.opponent_cards,
        _counts(view.hand),
        _counts(unseen_cards(view)),
        _counts(offer.cards if offer else ()),
        _counts(offer.groups[0] if offer and offer.kind is ActionKind.COMPETITION else ()),
        _counts(() if view.my_secret is None else (view.my_secret,)),
        _counts(view.my_tradeoff),
        *_face_up_rows(view, Side.ME),
        *_face_up_rows(view, Side.OPPONENT),
        _turns(view, Side.ME),
        _turns(view, Side.OPPONENT),
        [view.starter is Side.ME, view.round >= decision.max_rounds],
    ]
    return np.array([number for row in rows for number in row], np.int8)


def _counts(cards: Cards) -> tuple[int, ...]:
    return counts_in(pile_of(cards))


def _face_up_rows(view: View, side: Side) -> list[tuple[int, ...]]:
    """The side's Gift and Competition, then what it took from the other's."""
    rows = [_counts(())] * 4
    row = 0
    for mover, kind, action in view.moves:
        if action is None or kind < ActionKind.GIFT:
            continue
        row = row + 2 if kind is ActionKind.TAKE else kind - ActionKind.GIFT
        if mover is side:
            rows[row] = counts_in(action.pile)
    return rows


def _turns(view: View, side: Side) -> list[int]:
    """On which of its turns, 1 to 4, the side used each action. 0 for one that is unused."""
    used: list[ActionKind] = [
        kind for mover, kind, _ in view.moves if mover is side and kind is not ActionKind.TAKE
    ]
    return [used.index(kind) + 1 if kind in used else 0 for kind in TURN_KINDS]
