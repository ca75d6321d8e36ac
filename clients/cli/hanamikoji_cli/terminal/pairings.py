"""Pairings as a list and as JSON."""

from collections.abc import Sequence
from typing import Any

from hanamikoji.v1.tournaments_pb2 import Pairing
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.standings import figure


def points(pairing: Pairing) -> dict[str, float]:
    """What each bot has scored. A bye has no score to show."""
    if not pairing.second:
        return {}
    return {
        pairing.first: pairing.first_wins + pairing.draws / 2,
        pairing.second: pairing.second_wins + pairing.draws / 2,
    }


def games_left(pairing: Pairing) -> int:
    if not pairing.second:
        return 0
    played = pairing.first_wins + pairing.second_wins + pairing.draws + pairing.double_losses
    return pairing.games - played - pairing.voided


def pairing_json(pairing: Pairing) -> dict[str, Any]:
    return {
        "round": pairing.round,
        "playoff": pairing.playoff,
        "players": [pairing.first, pairing.second or None],
        "games": pairing.games,
        "wins": [pairing.first_wins, pairing.second_wins],
        "draws": pairing.draws,
        "double_losses": pairing.double_losses,
        "voided": pairing.voided,
    }


def pairings_table(pairings: Sequence[Pairing]) -> Grid:
    table = Grid(">Round", "Bot", ">Score", "Opponent", "")
    for pairing in pairings:
        remarks = {
            "play-off": pairing.playoff,
            f"{games_left(pairing)} left": games_left(pairing),
            f"{pairing.voided} void": pairing.voided,
        }
        table.add_row(
            str(pairing.round),
            pairing.first,
            "-".join(map(figure, points(pairing).values())) or "bye",
            pairing.second,
            ", ".join(remark for remark, applies in remarks.items() if applies),
        )
    return table
