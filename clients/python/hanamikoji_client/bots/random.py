"""Plays any legal action, each as likely as the next."""

import random

from hanamikoji_client import Action, Decision


def choose(decision: Decision) -> Action:
    return random.choice(decision.legal_actions)
