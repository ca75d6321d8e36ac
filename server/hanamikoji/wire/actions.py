"""Cards, actions and terminations to and from their messages."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import cast

from hanamikoji.game.actions import Action, ActionKind
from hanamikoji.game.cards import GEISHAS, Cards, Geisha
from hanamikoji.game.termination import Termination
from hanamikoji.v1 import game_pb2

# The schema counts from 1, because 0 is what an absent field reads as.
_CARDS_BY_NUMBER = {geisha + 1: geisha for geisha in GEISHAS}

TERMINATION_NUMBERS = {
    termination: game_pb2.Termination.Value(f"TERMINATION_{termination.name}")
    for termination in Termination
}
TERMINATIONS_BY_NUMBER = {number: member for member, number in TERMINATION_NUMBERS.items()}


def card_number(card: Geisha) -> game_pb2.Geisha.ValueType:
    return cast("game_pb2.Geisha.ValueType", card + 1)


def card_numbers(cards: Iterable[Geisha]) -> list[game_pb2.Geisha.ValueType]:
    return [card_number(card) for card in cards]


def read_cards(numbers: Iterable[int]) -> Cards:
    """Raises ValueError for a number that is no card: protobuf lets any number through."""
    try:
        return tuple([_CARDS_BY_NUMBER[number] for number in numbers])
    except KeyError as error:
        raise ValueError(f"{error} is not a card: use the values of Geisha, 1 to 7") from None


def action_message(action: Action) -> game_pb2.Action:
    first, *others = map(card_numbers, action.groups)
    match action.kind:
        case ActionKind.SECRET:
            return game_pb2.Action(secret=game_pb2.Secret(card=first[0]))
        case ActionKind.TRADEOFF:
            return game_pb2.Action(tradeoff=game_pb2.Tradeoff(cards=first))
        case ActionKind.GIFT:
            return game_pb2.Action(gift=game_pb2.Gift(cards=first))
        case ActionKind.COMPETITION:
            pairs = game_pb2.Competition(first_pair=first, second_pair=others[0])
            return game_pb2.Action(competition=pairs)
        case ActionKind.TAKE:
            return game_pb2.Action(take=game_pb2.Take(cards=first))


# Only `action_bytes` adds to this cache, so a peer cannot make it grow.
_ACTIONS_BY_BYTES: dict[bytes, Action] = {}


@cache
def action_bytes(action: Action) -> bytes:
    encoded = action_message(action).SerializeToString()
    _ACTIONS_BY_BYTES[encoded] = action
    return encoded


def read_action(message: game_pb2.Action) -> Action:
    """Raises ValueError, with the cause, for a message that is no action."""
    action = _ACTIONS_BY_BYTES.get(message.SerializeToString())
    if action is None:
        action = _read_fields(message)
        action_bytes(action)
    return action


def _read_fields(message: game_pb2.Action) -> Action:
    match message.WhichOneof("kind"):
        case "secret":
            return Action.of(ActionKind.SECRET, read_cards([message.secret.card]))
        case "tradeoff":
            return Action.of(ActionKind.TRADEOFF, _read_group(message.tradeoff.cards))
        case "gift":
            return Action.of(ActionKind.GIFT, _read_group(message.gift.cards))
        case "competition":
            pairs = message.competition.first_pair, message.competition.second_pair
            return Action.of(ActionKind.COMPETITION, *map(_read_group, pairs))
        case "take":
            return Action.of(ActionKind.TAKE, _read_group(message.take.cards))
    raise ValueError("the action is empty: set secret, tradeoff, gift, competition or take")


def _read_group(numbers: Sequence[int]) -> Cards:
    # Four cards are too many for any group, so a longer list need not be read.
    return read_cards(numbers[:4])
