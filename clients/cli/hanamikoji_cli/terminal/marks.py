"""The standings of `run`, as a table and as marks.csv."""

from collections.abc import Sequence
from typing import TextIO

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.spreadsheets import write_csv
from hanamikoji_cli.terminal.text import figure, safe, visible

_FIRST_COLUMNS = ["rank", "name", "id", "points", "games"]
_LAST_COLUMNS = ["wins", "losses", "draws", "rating", "low", "high", "faults", "status", "source"]


def marks_table(document: Document) -> RenderableType:
    """A status is cut to its first words, and given whole below the table."""
    rows, baselines = document["standings"], document["baselines"]
    against = [f">{baseline['name']}" for baseline in baselines]
    table = Grid(">Rank", "Bot", ">Points", *against, ">W-L-D", ">Rating", ">+/-", "Status")
    for row in rows:
        table.add_row(
            str(row["rank"]),
            row["name"],
            *map(figure, [row["points"], *row["against"].values()]),
            "{wins}-{losses}-{draws}".format_map(row),
            *rating_cells(row),
            row["status"].partition(":")[0],
        )
    legend = ["Ranks go by the results. +/- is the rating's 95% interval."]
    if rated := [f"{b['name']} {rating_cells(b)[0]}" for b in baselines if b["rating"] is not None]:
        legend.append(f"The baselines' ratings: {', '.join(rated)}.")
    troubled = [row for row in (*rows, *baselines) if row["status"] != "ok"]
    causes = [Text(safe(f"{row['name']}: {row['status']}")) for row in troubled]
    return Group(table, *(Text(safe(line), "dim") for line in legend), *_after_a_gap(causes))


def rating_cells(row: Document) -> tuple[str, str]:
    if row["rating"] is None:
        return "", ""
    return f"{row['rating']:.0f}", f"{(row['high'] - row['low']) / 2:.0f}"


def _after_a_gap(lines: Sequence[Text]) -> list[Text]:
    return [Text(), *lines] if lines else []


def write_marks(file: TextIO, document: Document) -> None:
    """Each baseline has a column of the points won against it."""
    columns = {
        name: f"{name} (baseline)" if name in _FIRST_COLUMNS + _LAST_COLUMNS else name
        for name in (baseline["name"] for baseline in document["baselines"])
    }
    rows = [
        {
            **row,
            **{column: figure(row["against"][name]) for name, column in columns.items()},
            "points": figure(row["points"]),
            "games": row["wins"] + row["losses"] + row["draws"],
            "status": visible(row["status"]),
            "source": visible(row["source"]),
        }
        for row in document["standings"]
    ]
    write_csv(file, [*_FIRST_COLUMNS, *columns.values(), *_LAST_COLUMNS], rows)
