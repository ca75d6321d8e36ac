"""A bot on the SDK: it keeps its best cards, and gives away its worst.

Try it with `hanamikoji match sdk_bot.py random`. Run as a script, it plays wherever
HANAMIKOJI_SERVER, HANAMIKOJI_TOKEN and HANAMIKOJI_TOURNAMENT say.
"""

from hanamikoji_client import Action, ActionKind, Decision, play


def choose(decision: Decision) -> Action:
    return max(decision.legal_actions, key=worth)


def worth(action: Action) -> float:
    charm = sum(card.charm for card in action.cards) / len(action.cards)
    return charm if action.kind in (ActionKind.SECRET, ActionKind.TAKE) else -charm


if __name__ == "__main__":
    play(choose)
