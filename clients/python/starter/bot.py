"""Your bot. README.md has the rules, and search.py a stronger bot."""

from hanamikoji_client import Action, ActionKind, Decision, Geisha, View, play


def choose(decision: Decision) -> Action:
    """Picks one of `decision.legal_actions`. This one plays good cards and offers even pairs."""
    return max(decision.legal_actions, key=lambda action: gain(decision.view, action))


def gain(view: View, action: Action) -> int:
    if action.kind is ActionKind.COMPETITION:
        first_pair, second_pair = action.groups
        return -abs(worth(view, first_pair) - worth(view, second_pair))
    total = worth(view, action.cards)
    return -total if action.kind is ActionKind.TRADEOFF else total


def worth(view: View, cards: tuple[Geisha, ...]) -> int:
    """A card is worth its geisha's charm, until one side has most of her cards."""
    return sum(
        card.charm
        for card in cards
        if 2 * max(view.my_cards[card], view.opponent_cards[card]) <= card.charm
    )


if __name__ == "__main__":
    play(choose)
