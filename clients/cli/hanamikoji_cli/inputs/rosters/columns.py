"""Choosing the columns of a class list that hold the labels and the owners."""

import shlex

from hanamikoji.errors import quoted
from hanamikoji_cli.inputs.rosters.headings import unclear_column
from hanamikoji_cli.inputs.rosters.words import FAMILY_NAMES, GIVEN_NAMES, GROUPS, LABELS, key
from hanamikoji_cli.inputs.tables.rows import Row


def numbered(column: str | None) -> int | None:
    """Give the place of a column that was chosen by its number."""
    return int(column) - 1 if column and column.isdecimal() and int(column) else None


def label_columns(header: Row, column: str | None) -> list[list[int]]:
    """Give the sources of labels, best first. Each is a column, or a given and a family name."""
    if column:
        return [_places(header, key(column))[:1]]
    sources = [places[:1] for heading in LABELS if (places := _places(header, heading))]
    if names := _places(header, *GIVEN_NAMES)[:1] + _places(header, *FAMILY_NAMES)[:1]:
        sources.append(names)
    return sources or [[0]]


def first_filled(
    header: Row, sources: list[list[int]], rows: list[Row], remarks: list[str]
) -> list[int]:
    """Pass over columns that are wholly empty, as Moodle's "ID number" often is."""
    chosen = next((each for each in sources if any(label_in(row, each) for row in rows)), None)
    if chosen is None:
        raise unclear_column(header, f"the column {heading_of(header, sources[0])} is empty")
    remarks.append(f"The labels are from the column {heading_of(header, chosen)}.")
    remarks += [
        f"The column {heading_of(header, each)} is empty."
        for each in sources[: sources.index(chosen)]
    ]
    remarks += [
        f"Column {twin + 1} has the same heading, and nobody in it was invited."
        for twin in _places(header, key(header.cells[chosen[0]]))[1:]
    ]
    return chosen


def owner_place(
    header: Row | None, column: str | None, rows: list[Row], remarks: list[str]
) -> int | None:
    if (place := numbered(column)) is not None:
        if not any(row.cell(place) for row in rows):
            remarks.append(f"Column {place + 1} is empty, so nobody has an owner.")
        return place
    if header and (places := _places(header, key(column or "owner"))):
        return places[0]
    if column:
        raise ValueError(f"there is no column {quoted(column)}: correct --owner-column")
    if header:
        remarks += [
            f"The groups were not used. With --owner-column {shlex.quote(header.cells[place])}, "
            "games within a group are not rated."
            for place in _places(header, *GROUPS)
            if any(row.cell(place) for row in rows)
        ]
    return None


def label_in(row: Row, source: list[int]) -> str:
    return " ".join(filter(None, map(row.cell, source)))


def heading_of(header: Row, source: list[int]) -> str:
    return " with ".join(quoted(header.cells[place]) for place in source)


def _places(header: Row, *keys: str) -> list[int]:
    return [place for place, cell in enumerate(header.cells) if key(cell) in keys]
