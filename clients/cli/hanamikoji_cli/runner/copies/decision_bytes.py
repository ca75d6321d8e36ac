"""A decision as bytes, for a Python bot's copy. A pickle of it would take ten times as long."""

from array import array
from functools import cache

import msgspec

from hanamikoji.game.actions import ALL_ACTIONS, Action
from hanamikoji.game.view import View
from hanamikoji_client.decision import Decision

_NUMBERS = {action: number for number, action in enumerate(ALL_ACTIONS)}
_encode = msgspec.msgpack.Encoder(enc_hook=_NUMBERS.__getitem__).encode
_decode = msgspec.msgpack.Decoder(
    tuple[View, bytes, str, float, float, int], dec_hook=lambda _, number: ALL_ACTIONS[number]
).decode


def decision_bytes(decision: Decision) -> bytes:
    return _encode(
        (
            decision.view,
            _actions_bytes(decision.legal_actions),
            decision.game_id,
            decision.move_time_left,
            decision.bank_left,
            decision.max_rounds,
        )
    )


def read_decision(encoded: bytes) -> Decision:
    view, actions, game_id, move_time_left, bank_left, max_rounds = _decode(encoded)
    return Decision(
        view,
        _read_actions(actions),
        game_id=game_id,
        move_time_left=move_time_left,
        bank_left=bank_left,
        max_rounds=max_rounds,
    )


@cache
def _actions_bytes(actions: tuple[Action, ...]) -> bytes:
    return array("H", map(_NUMBERS.__getitem__, actions)).tobytes()


@cache
def _read_actions(encoded: bytes) -> tuple[Action, ...]:
    return tuple([ALL_ACTIONS[number] for number in array("H", encoded)])
