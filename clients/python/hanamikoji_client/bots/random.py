"""Plays any legal action, each as likely as the next."""

import random

from hanamikoji.game.actions import Action
from hanamikoji_client.decision import Decision


def choose(decision: Decision) -> Action:
    return random.choice(decision.legal_actions)
