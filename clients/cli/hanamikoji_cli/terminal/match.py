"""The score of a match between two bots."""

from collections import Counter
from typing import Any

from hanamikoji.ratings.match import elo_difference
from hanamikoji.ratings.sprt import Sprt
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.actions import TERMINATIONS_BY_NUMBER
from hanamikoji_cli.terminal.text import counted


class MatchScore:
    """Counts games in the order in which they began, since short games end first."""

    def __init__(self, names: list[str], sprt: Sprt | None = None) -> None:
        self._names = names
        self._sprt = sprt
        self._held_back: dict[int, Game] = {}
        self._wins = [0, 0]
        self._draws = 0
        self._forfeits: tuple[Counter[str], ...] = (Counter(), Counter())
        self.games = 0

    @property
    def is_decided(self) -> bool:
        return self._sprt is not None and self._sprt.verdict != "open"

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
            winner = self._names.index(game.players[game.winner].name)
            self._wins[winner] += 1
            termination = TERMINATIONS_BY_NUMBER[game.termination]
            if termination.is_forfeit:
                self._forfeits[1 - winner][termination.replace("_", " ")] += 1
            score = 1.0 - winner
        else:
            self._draws += 1
            score = 0.5
        if self._sprt is not None:
            self._sprt.add(game.number, score)
        self.games += 1

    def as_json(self) -> dict[str, Any]:
        estimate = elo_difference(self._wins[0], self._wins[1], self._draws)
        return {
            "games": self.games,
            "wins": self._wins,
            "draws": self._draws,
            "forfeits": [forfeits.total() for forfeits in self._forfeits],
            **{key: round(value, 1) for key, value in estimate._asdict().items()},
            **({"sprt": self._sprt.verdict} if self._sprt else {}),
        }

    def in_brief(self) -> str:
        """Short enough to fit beside a progress bar."""
        elo, low, high = self._elo()
        parts = [f"{elo:+} Elo"]
        parts.append(f"LLR {self._sprt.llr:+.1f}" if self._sprt else f"{low:+} to {high:+}")
        if forfeits := sum(each.total() for each in self._forfeits):
            parts.append(counted(forfeits, "forfeit"))
        return ", ".join(parts)

    def in_words(self) -> list[str]:
        first, second = self._names
        elo, low, high = self._elo()
        share = (self._wins[0] + self._draws / 2) / self.games
        lines = [
            f"{first} {self._wins[0]:,}, {second} {self._wins[1]:,}, "
            f"drawn {self._draws:,}, in {counted(self.games, 'game')}",
            f"{first} scores {share:.1%}: {elo:+} Elo (95% interval {low:+} to {high:+})",
        ]
        for name, forfeits in zip(self._names, self._forfeits, strict=True):
            if forfeits:
                causes = ", ".join(f"{cause} {count:,}" for cause, count in forfeits.items())
                lines.append(f"{name} forfeited {counted(forfeits.total(), 'game')}: {causes}")
        if self._sprt:
            lower, upper = self._sprt.bounds
            lines.append(
                f"SPRT: {self._sprt.verdict}, with a log-likelihood ratio of {self._sprt.llr:+.2f} "
                f"(it fails at {lower:+.2f} and passes at {upper:+.2f})"
            )
        return lines

    def _elo(self) -> list[int]:
        return [round(each) for each in elo_difference(self._wins[0], self._wins[1], self._draws)]
