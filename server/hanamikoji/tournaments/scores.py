"""Each entrant's totals over its pairings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hanamikoji.tournaments.pairing import Entrant, Pairing


class Progress(NamedTuple):
    """How far a bot has come in a format that knocks bots out."""

    rounds_won: int
    still_in: bool


@dataclass(slots=True)
class Score:
    progress: Progress = Progress(0, True)  # noqa: RUF009 (it is immutable)
    points: float = 0.0
    wins: int = 0
    losses: int = 0
    draws: int = 0
    byes: int = 0
    results: list[tuple[int | None, float]] = field(default_factory=list)
    """The opponent (None for a bye) and the points won, for each pairing with a result."""

    def add_games(self, opponent: int, wins: int, losses: int, draws: int) -> None:
        if wins or losses or draws:
            points = wins + draws / 2
            self.points += points
            self.wins += wins
            self.losses += losses
            self.draws += draws
            self.results.append((opponent, points))

    def add_bye(self, games: int) -> None:
        self.points += games
        self.byes += 1
        self.results.append((None, games))


def add_up(entrants: Iterable[Entrant], pairings: Iterable[Pairing]) -> dict[int, Score]:
    scores = {entrant.bot: Score() for entrant in entrants}
    for pairing in pairings:
        first, second = pairing.first, pairing.second
        if second is None:
            scores[first].add_bye(pairing.games)
            continue
        won, lost, absent = pairing.first_wins, pairing.second_wins, pairing.double_losses
        scores[first].add_games(second, won, lost + absent, pairing.draws)
        scores[second].add_games(first, lost, won + absent, pairing.draws)
    return scores
