"""The ladder as a table and as JSON."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji.v1.ladder_pb2 import LadderEntry, Rating
from hanamikoji_cli.terminal.grid import GAP, Grid
from hanamikoji_cli.terminal.output import drawable, stdout

RATING_KEYS = ("rating", "low", "high", "games", "wins", "losses", "draws", "provisional", "group")
LADDER_KEYS = ("rank", "name", "version", *RATING_KEYS)
NARROWEST_BAR = 12
WIDEST_BAR = 40


def rating_json(rating: Rating) -> dict[str, Any]:
    return {
        "rating": round(rating.elo, 1),
        "low": round(rating.low, 1),
        "high": round(rating.high, 1),
        "games": _games(rating),
        "wins": rating.wins,
        "losses": rating.losses,
        "draws": rating.draws,
        "provisional": rating.provisional,
        "group": rating.group,
    }


def ladder_json(entries: Sequence[LadderEntry]) -> list[dict[str, Any]]:
    return [
        {"rank": entry.rank, "name": entry.name, "version": entry.version}
        | rating_json(entry.rating)
        for entry in entries
    ]


def rating_in_words(rating: Rating) -> str:
    marks = [f"{rating.low:.0f} to {rating.high:.0f}"]
    if rating.provisional:
        marks.append("provisional")
    if rating.group:
        marks.append(f"group {rating.group}, not comparable")
    return f"{rating.elo:.0f} ({', '.join(marks)})"


def ladder_table(entries: Sequence[LadderEntry]) -> RenderableType:
    if not entries:
        return Text("No rated games have been played yet.")
    ratings = [entry.rating for entry in entries]
    columns = {
        ">Rank": [str(entry.rank) for entry in entries],
        "Bot": [entry.name for entry in entries],
        "Version": [entry.version for entry in entries],
        ">Rating": [f"{r.elo:.0f}{'?' if r.provisional else ' '}" for r in ratings],
        ">+/-": [f"{(rating.high - rating.low) / 2:.0f}" for rating in ratings],
        ">Games": [f"{_games(rating):,}" for rating in ratings],
    }
    legend = []
    if any(rating.provisional for rating in ratings):
        legend.append("? marks a provisional rating: its interval is still wide.")
    if any(rating.group for rating in ratings):
        columns[">Group"] = [str(rating.group) for rating in ratings]
        legend.append("Ratings in different groups are not comparable: no games link them.")

    room = stdout.width - Grid.of_columns(columns).width - len(GAP)
    width = max(NARROWEST_BAR, min(WIDEST_BAR, room))
    low, high = min(r.low for r in ratings), max(r.high for r in ratings)
    columns["<95% interval"] = [interval_bar(rating, low, high, width) for rating in ratings]
    return Group(Grid.of_columns(columns), *(Text(line, "dim") for line in legend))


def interval_bar(rating: Rating, low: float, high: float, width: int) -> str:
    """Draw the interval, with a dot at the estimate, on a scale from `low` to `high`."""
    left, line, dot, right = drawable("├─●┤", "|-o|")
    start, middle, end = (
        round((elo - low) / (high - low or 1) * (width - 1))
        for elo in (rating.low, rating.elo, rating.high)
    )
    cells = [" "] * start + [line] * (end - start + 1)
    cells[start], cells[end], cells[middle] = left, right, dot
    return "".join(cells)


def _games(rating: Rating) -> int:
    return rating.wins + rating.losses + rating.draws
