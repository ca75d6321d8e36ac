import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanamikoji.game.actions import ALL_ACTIONS
from hanamikoji_client import Action, ActionKind, GameState, Geisha, Side
from hanamikoji_client.faults import crash

cards = st.sampled_from(Geisha)


def test_a_view_prints_as_the_position_that_an_error_shows():
    state = GameState.new(random.Random(1))
    state.apply(Action.parse("secret C"))
    state.apply(state.legal_actions[0])
    decision = state.decision()
    fault = crash(ValueError(), "in choose", decision)
    assert fault.details.endswith(str(decision))
    assert str(decision).startswith(f"{decision.view}\n  legal ")
    assert "secret C, tradeoff -" in str(decision.view)
    assert "me: secret C, opponent: secret" in str(decision.view)


def test_a_card_prints_as_its_letter_and_charm_alone_and_in_a_hand():
    assert (str(Geisha.FLUTE), f"{Geisha.HAIRPIN:>3}") == ("A2", " G5")
    assert str(Action.parse("tradeoff AF").cards) == "(A2, F4)"
    assert f"{Side.OPPONENT} {ActionKind.GIFT}" == "opponent gift"


@given(st.sampled_from(ALL_ACTIONS))
def test_an_action_can_be_written_with_cards_as_they_print(action):
    groups = "/".join(" ".join(map(str, group)) for group in action.groups)
    assert Action.parse(f"{action.kind} {groups}") is action
    assert Action.parse(f"{action.kind} {groups}".lower()) is action


def test_a_card_with_another_charm_is_not_read():
    with pytest.raises(ValueError, match="'3' is not a card"):
        Action.parse("secret G3")


@given(st.lists(cards, min_size=2, max_size=7))
def test_adding_cards_fails_and_names_charm(hand):
    with pytest.raises(TypeError, match=r"sum\(card.charm for card in cards\)"):
        sum(hand)
    with pytest.raises(TypeError, match="cards cannot be added"):
        hand[0] + hand[1]


@given(cards, st.integers(0, 3))
def test_a_card_is_still_a_number_for_an_index(card, row):
    number = card.value
    assert (7 * row + card, card + 1, 0.5 + card) == (7 * row + number, number + 1, number + 0.5)
    assert list(range(28))[7 * row + card] == np.arange(28)[card + 7 * row] == 7 * row + number
    assert (card != np.arange(7)).sum() == 6 * (card == np.arange(7)).sum() == 6
    assert {number: "found"}[card] == "found"
    assert json.dumps([card, row + card]) == f"[{number}, {row + number}]"
    assert (card == number, card != number, card == number + 1) == (True, False, False)


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        (ActionKind.GIFT, ["gift", "GIFT"]),
        (ActionKind.TRADEOFF, ["tradeoff", "Trade-off"]),
        (Side.ME, ["me"]),
        (Geisha.TEA_SET, ["F", "f", "F4", "tea set", "TEA_SET"]),
    ],
)
def test_a_value_equals_its_own_name_and_no_other_does(value, texts):
    for text in texts:
        assert [each for each in type(value) if each == text] == [value]
        assert [each for each in type(value) if not each != text] == [value]  # noqa: SIM202


def test_a_kind_is_found_among_names():
    offers = [kind for kind in ActionKind if kind in {"gift", "competition"}]
    assert offers == [ActionKind.GIFT, ActionKind.COMPETITION]
    assert {"take": 1}[ActionKind.TAKE] == 1
