"""The ladder as a table and as lines, and its seasons."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import PROVISIONAL
from hanamikoji_cli.terminal.grid import GAP, Grid
from hanamikoji_cli.terminal.output import drawable, stdout
from hanamikoji_cli.text import local_time

NARROWEST_BAR = 12
WIDEST_BAR = 40
_EMPTY = "No rated games have been played yet."


def rating_in_words(rating: Document) -> str:
    marks = [f"{rating['low']:.0f} to {rating['high']:.0f}"]
    if rating["provisional"]:
        marks.append("provisional")
    if rating["group"]:
        marks.append(f"group {rating['group']}, not comparable")
    return f"{rating['rating']:.0f} ({', '.join(marks)})"


def seasons_table(seasons: Sequence[Document]) -> RenderableType:
    table = Grid("Season", ">From", ">Until")
    for season in seasons:
        until = local_time(season["end_time"]) if season["end_time"] else "now"
        table.add_row(season["name"], local_time(season["start_time"]), until)
    return table


def ladder_lines(rows: Sequence[Document]) -> list[str]:
    lines = [f"{r['rank']}. {r['name']} {r['version']}: {rating_in_words(r)}" for r in rows]
    return lines or [_EMPTY]


def ladder_table(rows: Sequence[Document]) -> RenderableType:
    if not rows:
        return Text(_EMPTY)
    columns = {
        ">Rank": [str(row["rank"]) for row in rows],
        "Bot": [row["name"] for row in rows],
        "Version": [row["version"] for row in rows],
        ">Rating": [f"{row['rating']:.0f}{'?' if row['provisional'] else ' '}" for row in rows],
        ">+/-": [f"{(row['high'] - row['low']) / 2:.0f}" for row in rows],
        ">Games": [f"{row['games']:,}" for row in rows],
    }
    legend = ["Ranks go by the lower end of the 95% interval."]
    if any(row["provisional"] for row in rows):
        legend.append(PROVISIONAL)
    if any(row["group"] for row in rows):
        columns[">Group"] = [str(row["group"]) for row in rows]
        legend.append("Ratings in different groups are not comparable: no games link them.")

    room = stdout.width - Grid.of_columns(columns).width - len(GAP)
    width = max(NARROWEST_BAR, min(WIDEST_BAR, room))
    low, high = min(row["low"] for row in rows), max(row["high"] for row in rows)
    columns["<95% interval"] = [interval_bar(row, low, high, width) for row in rows]
    return Group(Grid.of_columns(columns), *(Text(line, "dim") for line in legend))


def interval_bar(rating: Document, low: float, high: float, width: int) -> str:
    """Draw the interval, with a dot at the estimate, on a scale from `low` to `high`."""
    left, line, dot, right = drawable("├─●┤", "|-o|")
    start, middle, end = (
        round((rating[key] - low) / (high - low or 1) * (width - 1))
        for key in ("low", "rating", "high")
    )
    cells = [" "] * start + [line] * (end - start + 1)
    cells[start], cells[end], cells[middle] = left, right, dot
    return "".join(cells)
