"""The score of a match between two bots."""

from collections import Counter

from hanamikoji.ratings.match import EloEstimate, elo_difference
from hanamikoji.ratings.sprt import Sprt
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.actions import TERMINATIONS_BY_NUMBER
from hanamikoji_cli.documents.values import Document


class MatchScore:
    """The score so far. Games count in the order in which they began, as short ones end first."""

    def __init__(self, names: list[str], sprt: Sprt | None = None) -> None:
        self.names = names
        self.sprt = sprt
        self._held_back: dict[int, Game] = {}
        self.wins = [0, 0]
        self.draws = 0
        self.forfeits: tuple[Counter[str], ...] = (Counter(), Counter())
        self.games = 0

    @property
    def is_decided(self) -> bool:
        return self.sprt is not None and self.sprt.verdict != "open"

    @property
    def estimate(self) -> EloEstimate:
        return elo_difference(self.wins[0], self.wins[1], self.draws)

    def add(self, game: Game) -> list[Game]:
        """Gives the games that can be counted now that this one has ended."""
        self._held_back[game.number] = game
        now_counted = []
        while self.games in self._held_back and not self.is_decided:
            now_counted.append(self._held_back.pop(self.games))
            self._count(now_counted[-1])
        return now_counted

    def _count(self, game: Game) -> None:
        if game.HasField("winner"):
            winner = self.names.index(game.players[game.winner].name)
            self.wins[winner] += 1
            termination = TERMINATIONS_BY_NUMBER[game.termination]
            if termination.is_forfeit:
                self.forfeits[1 - winner][termination.replace("_", " ")] += 1
            score = 1.0 - winner
        else:
            self.draws += 1
            score = 0.5
        if self.sprt is not None:
            self.sprt.add(game.number, score)
        self.games += 1

    def document(self) -> Document:
        return {
            "games": self.games,
            "wins": self.wins,
            "draws": self.draws,
            "forfeits": [forfeits.total() for forfeits in self.forfeits],
            **{key: round(value, 1) for key, value in self.estimate._asdict().items()},
            **({"sprt": self.sprt.verdict} if self.sprt else {}),
        }
