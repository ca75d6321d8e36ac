"""A row of a table, whatever kind of file it came from."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

# Twice as many as one command invites, which leaves room for titles, comments and totals.
MAX_ROWS = 20_000


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def __str__(self) -> str:
        text = ", ".join(self.filled)
        return f"line {self.line} ({text if len(text) <= 40 else text[:40] + '...'})"


def tidy(line: int, cells: Iterable[str]) -> Row:
    return Row(line, [" ".join(cell.split()) for cell in cells])


def filled_rows(rows: Iterable[Row]) -> list[Row]:
    kept = list(islice((row for row in rows if any(row.cells)), MAX_ROWS + 1))
    if len(kept) > MAX_ROWS:
        raise ValueError("it has too many rows: split it into files of 10,000 at most")
    return kept


def named(rows: list[Row]) -> str:
    """Quote the first few rows, and count the rest."""
    rest = f"; and {len(rows) - 10:,} more" if len(rows) > 10 else ""
    return "; ".join(map(str, rows[:10])) + rest
