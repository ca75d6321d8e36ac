"""The line of JSON that an `exec:` bot reads, and the line that it answers with."""

import json
from collections.abc import Iterable

from hanamikoji.game.actions import Action
from hanamikoji.game.cards import LETTERS, Geisha
from hanamikoji.game.view import Side
from hanamikoji_client.bot import Resign
from hanamikoji_client.decision import Decision

_SIDES = {side: side.name.lower() for side in Side}


def decision_line(decision: Decision) -> bytes:
    view = decision.view
    document = {
        "game_id": decision.game_id,
        "legal_actions": [*map(str, decision.legal_actions)],
        "move_time_left_ms": int(decision.move_time_left * 1000),
        "bank_left_ms": int(decision.bank_left * 1000),
        "max_rounds": decision.max_rounds,
        "view": {
            "round": view.round,
            "starter": _SIDES[view.starter],
            "favors": _by_letter([_SIDES[side] for side in view.favors]),
            "my_cards": _by_letter(view.my_cards),
            "opponent_cards": _by_letter(view.opponent_cards),
            "hand": _letters(view.hand),
            "drawn": view.drawn and view.drawn.letter,
            "my_secret": view.my_secret and view.my_secret.letter,
            "my_tradeoff": _letters(view.my_tradeoff),
            "my_unused_actions": [*map(str, view.my_unused_actions)],
            "opponent_unused_actions": [*map(str, view.opponent_unused_actions)],
            "opponent_hand_size": view.opponent_hand_size,
            "draw_pile_size": view.draw_pile_size,
            "offer": view.offer and str(view.offer),
            "moves": [
                {"side": _SIDES[side], "kind": str(kind), "action": action and str(action)}
                for side, kind, action in view.moves
            ],
        },
    }
    return json.dumps(document).encode() + b"\n"


def _by_letter(values: Iterable[object]) -> dict[str, object]:
    return dict(zip(LETTERS, values, strict=True))


def _letters(cards: Iterable[Geisha]) -> list[str]:
    return [LETTERS[card] for card in cards]


def read_answer(line: str, legal_actions: tuple[Action, ...]) -> Action:
    """Raises Resign, or a ValueError whose message goes on from "the program"."""
    answer = line.strip().strip('"')  # The notation may come as a JSON string.
    shown = repr(answer[:80])
    if answer.lower() == "resign":
        raise Resign
    if answer.removeprefix("-").isdecimal():
        if len(answer) > 9 or not 0 <= int(answer) < len(legal_actions):
            raise ValueError(
                f"answered {shown}, but an index into legal_actions "
                f"goes from 0 to {len(legal_actions) - 1} here"
            )
        return legal_actions[int(answer)]
    try:
        action = Action.parse(answer)
    except ValueError:
        raise ValueError(
            f"printed {shown}, which is neither an index nor an action such as "
            f"'{legal_actions[0]}': print anything else to standard error"
        ) from None
    if action not in legal_actions:
        raise ValueError(f"answered {shown}, which is not one of its legal_actions")
    return action
