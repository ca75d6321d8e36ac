"""Reading a class list, as a spreadsheet saves it or as someone types it.

Every row is invited or accounted for in a remark, or else the file is refused.
"""

import re
import shlex
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from hanamikoji.errors import RefusalError, quoted
from hanamikoji.names import check_text
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.inputs.rosters.columns import (
    first_filled,
    label_columns,
    label_in,
    numbered,
    owner_place,
)
from hanamikoji_cli.inputs.rosters.headings import find_headings
from hanamikoji_cli.inputs.rosters.people import (
    check_no_headings,
    has_caption,
    without_export_rows,
    without_summaries,
)
from hanamikoji_cli.inputs.tables.files import read_table
from hanamikoji_cli.inputs.tables.rows import Row, named

_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])")


class Invitee(NamedTuple):
    label: str
    owner: str = ""


class Roster(NamedTuple):
    invitees: list[Invitee]
    remarks: list[str]
    """How the file was understood, for the organiser to check."""


def read_roster(
    path: Path,
    column: str | None = None,
    owner_column: str | None = None,
    sheet: str | None = None,
    all_rows: bool = False,
) -> Roster:
    """Each column is a heading, or a number from 1 in a file without headings."""
    remarks: list[str] = []
    try:
        rows = _somebody(read_table(path, sheet, remarks))
        header = find_headings(rows, column) if numbered(column) is None else None
        if header:
            if titles := rows[: rows.index(header)]:
                remarks.append(f"Skipped above the headings: {named(titles)}.")
            rows = rows[len(titles) + 1 :]
            _check_widths(header, rows)
        elif not all_rows:
            check_no_headings(rows[0])

        people = _somebody(rows if all_rows else without_export_rows(header, rows))
        if header:
            sources = label_columns(header, column)
            # A total in an empty column does not make it a column of labels.
            plain = [row for row in people if not has_caption(row)] or people
            source = first_filled(header, sources, plain, remarks)
        else:
            sources = [source := [numbered(column) or 0]]
            remarks.append(f"The roster was read as having no headings, from {rows[0]} on.")
        if not all_rows:
            people = _somebody(without_summaries(header, people, source))

        _check_everyone_has_a_label(header, people, source, sources)
        owner_at = owner_place(header, owner_column, people, remarks)
        invitees = [_invitee(row, source, owner_at) for row in people]
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
    return Roster(invitees, remarks + _rows_to_check(rows, people) + _repeats(invitees))


def _somebody(rows: list[Row]) -> list[Row]:
    if not rows:
        raise ValueError("it lists nobody")
    return rows


def _check_widths(header: Row, rows: list[Row]) -> None:
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise ValueError(
                f"line {row.line} has more cells than there are headings: give every column a "
                "heading, and put double quotes around text that has a comma or a semicolon"
            )


def _check_everyone_has_a_label(
    header: Row | None, people: list[Row], source: list[int], sources: list[list[int]]
) -> None:
    missing = next((row for row in people if not label_in(row, source)), None)
    if missing is None:
        return
    fix = "fill it in, or delete the line"
    full = next((each[0] for each in sources if all(row.cell(each[0]) for row in people)), None)
    if header and full is not None:
        fix = f"fill it in, delete the line, or add --column {shlex.quote(header.cells[full])}"
    where = f" under {quoted(header.cells[source[0]])}" if header else ""
    raise ValueError(f"line {missing.line} has no label{where}: {fix}")


def _invitee(row: Row, source: list[int], owner_at: int | None) -> Invitee:
    return Invitee(
        _checked(row, "the label", label_in(row, source)),
        _checked(row, "the owner", row.cell(owner_at)),
    )


def _checked(row: Row, what: str, text: str) -> str:
    if _ROUNDED_NUMBER.fullmatch(text):
        raise ValueError(
            f"line {row.line}: the spreadsheet has rounded a number to {text}: "
            "format the column as text, and save it again"
        )
    if _FORMULA_ERROR.fullmatch(text):
        raise ValueError(
            f"line {row.line}: {what} is a formula with no result ({text}): "
            "open the file in a spreadsheet, correct the cell if need be, and save it again"
        )
    # Spreadsheets write ="007" to keep leading zeros.
    text = re.sub(r'^="(.+)"$', r"\1", text)
    try:
        # The server checks this too, but by then it may have made the earlier invitations.
        check_text(what, text)
    except RefusalError as error:
        raise ValueError(f"line {row.line}: {error.message}") from None
    return text


def _rows_to_check(rows: list[Row], people: list[Row]) -> list[str]:
    remarks = []
    invited = {row.line for row in people}
    if skipped := [row for row in rows if row.line not in invited]:
        remarks.append(f"Skipped as not people (--all-rows invites them): {named(skipped)}.")
    # A footer, or the title of a second class, has one cell where people have several.
    lone = [row for row in people if len(row.filled) == 1]
    if 0 < 2 * len(lone) <= len(people):
        remarks.append(f"Invited, though the rest of the row is empty: {named(lone)}.")
    return remarks


def _repeats(invitees: list[Invitee]) -> list[str]:
    counts = Counter(invitee.label for invitee in invitees)
    if len(counts) == len(invitees):
        return []
    return [
        f"{len(invitees) - len(counts)} of the labels repeat an earlier one, such as "
        f"{quoted(counts.most_common(1)[0][0])}; each got an invitation."
    ]
