"""The standings of a tournament, at any moment of it."""

from collections.abc import Sequence
from typing import NamedTuple

from hanamikoji.tournaments import knockout, tiebreaks
from hanamikoji.tournaments.pairing import Entrant, Pairing, by_seed
from hanamikoji.tournaments.rules import Format, Rules
from hanamikoji.tournaments.scores import add_up

_AFTER_POINTS: dict[Format, dict[str, tiebreaks.Tiebreak]] = {
    Format.ROUND_ROBIN: {
        "Head-to-head": tiebreaks.head_to_head,
        "Sonneborn-Berger": tiebreaks.sonneborn_berger,
        "Wins": tiebreaks.wins,
    },
    Format.SWISS: {
        "Buchholz": tiebreaks.buchholz,
        "Sonneborn-Berger": tiebreaks.sonneborn_berger,
        "Wins": tiebreaks.wins,
    },
    Format.GAUNTLET: {"Points per game": tiebreaks.points_per_game},
}


class Standing(NamedTuple):
    rank: int
    """From 1. Bots that nothing separates share a rank, and the next ranks are skipped."""
    bot: int
    points: float
    wins: int
    losses: int
    draws: int
    byes: int
    tiebreaks: tuple[float, ...]
    """In the order of `tiebreak_names`."""


def tiebreak_names(format: Format) -> tuple[str, ...]:
    return ("Rounds won",) if format == Format.KNOCKOUT else tuple(_AFTER_POINTS[format])


def standings(
    rules: Rules, entrants: Sequence[Entrant], pairings: Sequence[Pairing]
) -> list[Standing]:
    """Every entrant, withdrawn or not, best first. A shared rank is listed by seed."""
    scores = add_up(entrants, pairings)
    shown: dict[int, tuple[float, ...]] = {}
    merit: dict[int, tuple[float, ...]] = {}
    if rules.format == Format.KNOCKOUT:
        for bot, (rounds_won, still_in) in knockout.progress(entrants, pairings).items():
            shown[bot] = (float(rounds_won),)
            merit[bot] = (rounds_won, still_in, scores[bot].points)
    else:
        measures = _AFTER_POINTS[rules.format].values()
        for bot, score in scores.items():
            shown[bot] = tuple(float(measure(score, scores)) for measure in measures)
            merit[bot] = (score.points, *shown[bot])

    seeded = [entrant.bot for entrant in by_seed(entrants)]
    ranks: dict[tuple[float, ...], int] = {}
    table = []
    for place, bot in enumerate(sorted(seeded, key=merit.__getitem__, reverse=True), start=1):
        rank = ranks.setdefault(merit[bot], place)
        own = scores[bot]
        table.append(
            Standing(rank, bot, own.points, own.wins, own.losses, own.draws, own.byes, shown[bot])
        )
    return table
