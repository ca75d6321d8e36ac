"""A seat's view to and from its message. `splicing` explains the cached parts."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from hanamikoji.game.actions import ActionKind
from hanamikoji.game.cards import GEISHAS, Cards, Geisha
from hanamikoji.game.view import Move, RoundScore, Side, View
from hanamikoji.v1 import game_pb2, play_pb2
from hanamikoji.wire.actions import (
    action_bytes,
    action_message,
    card_number,
    card_numbers,
    read_action,
    read_cards,
)
from hanamikoji.wire.splicing import nested

_OFFER = game_pb2.View.OFFER_FIELD_NUMBER


def view_bytes(view: View) -> bytes:
    return b"".join(
        [
            _round(view.round, view.starter),
            *map(_geisha_in_view, GEISHAS, view.favors, view.my_cards, view.opponent_cards),
            _hand(view.hand, view.drawn),
            _set_aside(view.my_secret, view.my_tradeoff),
            _progress(
                view.my_unused_actions,
                view.opponent_unused_actions,
                view.opponent_hand_size,
                view.draw_pile_size,
            ),
            b"" if view.offer is None else nested(_OFFER, action_bytes(view.offer)),
            *map(_move, view.moves),
        ]
    )


def round_score_bytes(score: RoundScore) -> bytes:
    """A RoundScored without its game id."""
    return b"".join(
        [
            _secrets_shown(score.round, score.my_secret, score.opponent_secret),
            *map(_geisha_scored, GEISHAS, score.favors, score.my_cards, score.opponent_cards),
        ]
    )


def read_view(message: game_pb2.View) -> View:
    # A repeated field is much quicker to slice than to iterate over.
    favors, my_cards, opponent_cards = _read_geishas(message.geishas)
    return View(
        round=message.round,
        starter=_read_sides((message.starter,))[0],
        favors=favors,
        my_cards=my_cards,
        opponent_cards=opponent_cards,
        hand=read_cards(message.hand[:]),
        drawn=read_cards([message.drawn])[0] if message.drawn else None,
        my_secret=read_cards([message.my_secret])[0] if message.my_secret else None,
        my_tradeoff=read_cards(message.my_tradeoff[:]),
        my_unused_actions=_read_kinds(*message.my_unused_actions[:]),
        opponent_unused_actions=_read_kinds(*message.opponent_unused_actions[:]),
        opponent_hand_size=message.opponent_hand_size,
        draw_pile_size=message.draw_pile_size,
        offer=read_action(message.offer) if message.HasField("offer") else None,
        moves=tuple([_read_move(move.SerializeToString()) for move in message.moves[:]]),
    )


def read_round_score(message: play_pb2.RoundScored) -> RoundScore:
    mine, theirs = read_cards([message.my_secret, message.opponent_secret])
    return RoundScore(message.round, mine, theirs, *_read_geishas(message.geishas))


def _read_geishas(
    geishas: Sequence[game_pb2.GeishaView],
) -> tuple[tuple[Side, ...], tuple[int, ...], tuple[int, ...]]:
    rows = [(geisha.favor, geisha.my_cards, geisha.opponent_cards) for geisha in geishas[:]]
    favors, my_cards, opponent_cards = zip(*rows, strict=True)
    return _read_sides(favors), my_cards, opponent_cards


@lru_cache(maxsize=4096)
def _read_sides(numbers: tuple[int, ...]) -> tuple[Side, ...]:
    return tuple(map(Side, numbers))


@lru_cache(maxsize=64)
def _read_kinds(*numbers: int) -> tuple[ActionKind, ...]:
    return tuple(map(ActionKind, numbers))


@lru_cache(maxsize=4096)
def _read_move(encoded: bytes) -> Move:
    move = game_pb2.Move.FromString(encoded)
    action = read_action(move.action) if move.HasField("action") else None
    return Move(Side(move.side), ActionKind(move.kind), action)


def _part(**fields: Any) -> bytes:
    return game_pb2.View(**fields).SerializeToString()


@cache
def _round(number: int, starter: Side) -> bytes:
    return _part(round=number, starter=starter)


def _geisha(geisha: Geisha, favor: Side, mine: int, theirs: int) -> game_pb2.GeishaView:
    return game_pb2.GeishaView(
        geisha=card_number(geisha),
        charm=geisha.charm,
        favor=game_pb2.Side.ValueType(favor),
        my_cards=mine,
        opponent_cards=theirs,
    )


@cache
def _geisha_in_view(geisha: Geisha, favor: Side, mine: int, theirs: int) -> bytes:
    return _part(geishas=[_geisha(geisha, favor, mine, theirs)])


@cache
def _geisha_scored(geisha: Geisha, favor: Side, mine: int, theirs: int) -> bytes:
    return play_pb2.RoundScored(geishas=[_geisha(geisha, favor, mine, theirs)]).SerializeToString()


@cache
def _secrets_shown(round_number: int, mine: Geisha, theirs: Geisha) -> bytes:
    return play_pb2.RoundScored(
        round=round_number, my_secret=card_number(mine), opponent_secret=card_number(theirs)
    ).SerializeToString()


@cache
def _hand(hand: Cards, drawn: Geisha | None) -> bytes:
    return _part(hand=card_numbers(hand), drawn=drawn and card_number(drawn))


@cache
def _set_aside(secret: Geisha | None, tradeoff: Cards) -> bytes:
    return _part(my_secret=secret and card_number(secret), my_tradeoff=card_numbers(tradeoff))


@cache
def _progress(
    mine: tuple[ActionKind, ...], theirs: tuple[ActionKind, ...], their_hand: int, to_draw: int
) -> bytes:
    return _part(
        my_unused_actions=mine,
        opponent_unused_actions=theirs,
        opponent_hand_size=their_hand,
        draw_pile_size=to_draw,
    )


@cache
def _move(move: Move) -> bytes:
    action = move.action and action_message(move.action)
    return _part(moves=[{"side": move.side, "kind": move.kind, "action": action}])
