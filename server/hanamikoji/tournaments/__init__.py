"""Who plays whom, and who is ahead: pure functions of the entrants and the stored pairings."""

from hanamikoji.tournaments.pairing import Entrant, Pairing
from hanamikoji.tournaments.rules import Format, Rules
from hanamikoji.tournaments.schedule import next_pairings, planned_rounds
from hanamikoji.tournaments.table import Standing, standings, tiebreak_names

__all__ = [
    "Entrant",
    "Format",
    "Pairing",
    "Rules",
    "Standing",
    "next_pairings",
    "planned_rounds",
    "standings",
    "tiebreak_names",
]
