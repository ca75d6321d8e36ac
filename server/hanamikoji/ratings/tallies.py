"""Results for each pair of players: all that the fit needs, however many games were played."""

from array import array
from functools import cached_property


class Tallies:
    """A table with one row for each pair, in columns that copy and pickle as plain bytes."""

    def __init__(self) -> None:
        self.firsts = array("q")
        self.seconds = array("q")
        self.first_wins = array("q")
        self.second_wins = array("q")
        self.draws = array("q")

    def __len__(self) -> int:
        """The number of pairs, including any whose games have all been taken back."""
        return len(self.firsts)

    def add(self, first: int, second: int, first_wins: int, second_wins: int, draws: int) -> None:
        """Count games between two players, or take games back with negative counts."""
        if first == second:
            raise ValueError(f"player {first} cannot be rated against itself")
        if first > second:
            first, second, first_wins, second_wins = second, first, second_wins, first_wins
        row = self._rows.setdefault((first, second), len(self.firsts))
        if row == len(self.firsts):
            self.firsts.append(first)
            self.seconds.append(second)
            self.first_wins.append(first_wins)
            self.second_wins.append(second_wins)
            self.draws.append(draws)
        else:
            self.first_wins[row] += first_wins
            self.second_wins[row] += second_wins
            self.draws[row] += draws

    def copy(self) -> "Tallies":
        snapshot = Tallies()
        snapshot.firsts = self.firsts[:]
        snapshot.seconds = self.seconds[:]
        snapshot.first_wins = self.first_wins[:]
        snapshot.second_wins = self.second_wins[:]
        snapshot.draws = self.draws[:]
        return snapshot

    @cached_property
    def _rows(self) -> dict[tuple[int, int], int]:
        # Built on first use: it is the slow part to copy, and a snapshot is only read.
        return {pair: row for row, pair in enumerate(zip(self.firsts, self.seconds, strict=True))}
