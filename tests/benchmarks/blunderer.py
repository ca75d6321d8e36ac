"""A bot that plays as `expert`, but for one blunder a game: what `greedy` likes least."""

import zlib

from hanamikoji_client import Side
from hanamikoji_client.bots import expert, greedy


def is_planted(decision):
    """True for one of the seat's six moves in the first round, if that move has a choice."""
    view = decision.view
    moves_made = sum(move.side is Side.ME for move in view.moves)
    picked = zlib.crc32(decision.game_id.encode()) % 6
    return view.round == 1 and moves_made == picked and len(decision.legal_actions) > 1


def choose(decision):
    if not is_planted(decision):
        return expert.choose(decision)
    gains = greedy.gains_of(decision.view, decision.legal_actions)
    return decision.legal_actions[gains.index(min(gains))]
