"""Your bot. proto/hanamikoji/v1/game.proto explains the rules."""

from hanamikoji_client import Action, ActionKind, Decision, Geisha, View, play


def choose(decision: Decision) -> Action:
    """Picks one of `decision.legal_actions`. This one keeps good cards and parts with poor ones."""
    return max(decision.legal_actions, key=lambda action: gain(decision.view, action))


def gain(view: View, action: Action) -> int:
    total = sum(worth(view, card) for card in action.cards)
    return total if action.kind in (ActionKind.SECRET, ActionKind.TAKE) else -total


def worth(view: View, card: Geisha) -> int:
    """A card is worth its geisha's charm, until one side has most of her cards."""
    decided = 2 * max(view.my_cards[card], view.opponent_cards[card]) > card.charm
    return 0 if decided else card.charm


if __name__ == "__main__":
    play(choose)
