"""Telling the people in a class list from totals, test accounts and a gradebook's own rows."""

import re

from hanamikoji_cli.inputs.rosters import words
from hanamikoji_cli.inputs.rosters.columns import label_in
from hanamikoji_cli.inputs.rosters.headings import keys, shape
from hanamikoji_cli.inputs.rosters.words import key
from hanamikoji_cli.inputs.tables.rows import Row


def without_export_rows(header: Row | None, rows: list[Row]) -> list[Row]:
    """Leave out what is nobody, whichever column has the labels."""
    if header is None:
        return rows
    headings = [*map(key, header.filled)]
    is_canvas = "student" in headings and any(each in headings for each in words.CANVAS_HEADINGS)
    personal = _personal_columns(header)
    return [
        row
        for row in rows
        if [*map(key, row.filled)] != headings
        and not any(
            key(cell) in words.GRADEBOOK_CAPTIONS
            or (is_canvas and cell in words.CANVAS_TEST_STUDENTS)
            for cell in (row.filled[0], *map(row.cell, personal))
        )
        and not any(cell.endswith(words.BLACKBOARD_PREVIEW_SUFFIX) for cell in row.cells)
    ]


def without_summaries(header: Row | None, rows: list[Row], source: list[int]) -> list[Row]:
    """Leave out rows such as "Total, 25". Refuse a total that could as well be a person."""
    shapes = {shape(label_in(row, source)) for row in rows if not has_caption(row)}
    personal = _personal_columns(header) if header else []
    people: list[Row] = []
    for row in rows:
        if has_caption(row):
            if _is_summary(row, label_in(row, source), personal, shapes, len(people)):
                continue
            if _caption(row) in words.TOTALS:
                raise ValueError(
                    f"{row} may be a total or a person: delete the line if it is a total, "
                    "or add --all-rows if it is a person"
                )
        people.append(row)
    return people


def check_no_headings(row: Row) -> None:
    if len(keys(row) & {*words.PERSONAL, *words.GROUPS}) > 1:
        raise ValueError(
            f"{row} looks like headings, which a column's number would invite: "
            "give --column HEADING, or add --all-rows if it is a person"
        )


def has_caption(row: Row) -> bool:
    return _caption(row) in words.TOTALS + words.OTHER_CAPTIONS


def _caption(row: Row) -> str:
    """Give the key of the first cell, without the count in "Total: 25"."""
    return key(re.sub(r"[:\s]+\d+( \w+)?$", "", row.filled[0]))


def _personal_columns(header: Row) -> list[int]:
    return [place for place, cell in enumerate(header.cells) if key(cell) in words.PERSONAL]


def _is_summary(
    row: Row, label: str, personal: list[int], shapes: set[tuple[bool, ...]], count: int
) -> bool:
    caption, *rest = row.filled
    # Beside its caption, a summary has no name, number or address. It may have a head count.
    details = {label, *map(row.cell, personal)} - {"", caption}
    if any(detail.split()[0] != str(count) for detail in details):
        return False
    if label != caption or shape(label) not in shapes:
        return True
    return bool(rest) and all(cell[0].isdigit() for cell in rest)
