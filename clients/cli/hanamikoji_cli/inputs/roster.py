"""Reading a class list, as a spreadsheet saves it or as someone types it."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from hanamikoji.textfiles import open_text
from hanamikoji_cli.errors import Failure

MAX_BYTES = 5_000_000
MAX_LABEL_LENGTH = 200
# A title may stand above the headings.
LINES_SEARCHED = 20
# The headings that may hold the label, best first, without their spaces and punctuation.
LABEL_HEADINGS = (
    *("label", "studentnumber", "studentno", "studentid", "idnumber", "id", "student"),
    *("username", "email", "emailaddress", "name", "fullname", "studentname"),
)
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Invitee(NamedTuple):
    label: str
    owner: str = ""


class Roster(NamedTuple):
    invitees: list[Invitee]
    remarks: list[str]
    """How the file was understood, for the organiser to check."""


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""

    def find(self, heading: str) -> int | None:
        keys = [_key(cell) for cell in self.cells]
        return keys.index(_key(heading)) if _key(heading) in keys else None


def read_roster(path: Path, column: str | None = None, owner_column: str | None = None) -> Roster:
    """Each column is a heading, or a number from 1 in a file without headings."""
    remarks: list[str] = []
    try:
        rows = _rows(_text(path, remarks))
        header, label_at = _label_column(rows, column)
        owner_at = _owner_column(header, owner_column)
        if header:
            remarks.append(f"The labels are from the column '{header.cells[label_at]}'.")
            rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
            _check_widths(header, rows)
        invitees = [
            Invitee(_label(row, label_at), row.cell(owner_at))
            for row in rows
            if _key(next(filter(None, row.cells))) not in ("total", "totals")
        ]
        if not invitees:
            raise ValueError("it lists nobody")
    except (ValueError, csv.Error) as error:
        raise Failure(f"{path}: {error}") from None
    if repeats := len(invitees) - len({invitee.label for invitee in invitees}):
        remarks.append(f"{repeats} of the labels repeat an earlier one; each got an invitation.")
    return Roster(invitees, remarks)


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold()) or heading


def _text(path: Path, remarks: list[str]) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"a roster may have {MAX_BYTES // 1_000_000} MB at most")
    if content.startswith(WORKBOOK_SIGNATURES):
        raise ValueError("this is a workbook: save it as CSV UTF-8, and give that file")
    try:
        text = open_text(io.BytesIO(content)).read()
    except UnicodeError:
        # This is what Excel's plain "CSV" means in most of Europe and the Americas.
        remarks.append("The roster is not UTF-8, and was read as Windows-1252: check any accents.")
        text = content.decode("cp1252", "replace")
    if "\0" in text or "\ufffd" in text:
        raise ValueError("some of it is not readable text: save it as CSV UTF-8")
    return text


def _rows(text: str) -> list[_Row]:
    """Split the text by the delimiter that divides the most rows."""
    text = re.sub(r"\Asep=.$", "", text, flags=re.IGNORECASE | re.MULTILINE)
    readings = []
    for delimiter in "\t;,|":
        reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        rows = [_Row(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
        readings.append([row for row in rows if any(row.cells) and not _is_comment(row)])
    return max(readings, key=lambda rows: sum(len(row.cells) > 1 for row in rows))


def _is_comment(row: _Row) -> bool:
    return row.cells[0].startswith("# ")


def _label_column(rows: list[_Row], column: str | None) -> tuple[_Row | None, int]:
    """Give the row of headings, if there is one, and the place of the label in a row."""
    if not rows:
        raise ValueError("it lists nobody")
    top = rows[:LINES_SEARCHED]
    if column and column.isdecimal() and int(column):
        return None, int(column) - 1
    headings = [column] if column else LABEL_HEADINGS
    # The first row with the most headings: a role of "Student" further down is not one.
    header = max(top, key=lambda row: sum(row.find(heading) is not None for heading in headings))
    for heading in headings:
        if (index := header.find(heading)) is not None:
            return header, index

    widest = max(top, key=lambda row: sum(map(bool, row.cells)))
    # "Matrikel" above a list of numbers is a heading, though not one that is known here.
    has_digits = [any(map(str.isdigit, row.cell(0))) for row in rows]
    has_heading = len(rows) > 1 and not has_digits[0] and all(has_digits[1:])
    if not column and not has_heading and not any(any(row.cells[1:]) for row in rows):
        return None, 0
    cause = f"there is no column '{column}'" if column else "it is not clear where the labels are"
    raise ValueError(
        f"{cause} (line {widest.line} has {', '.join(widest.cells)[:200]}): "
        "add --column HEADING, or --column NUMBER if the file has no headings"
    )


def _owner_column(header: _Row | None, column: str | None) -> int | None:
    if column and column.isdecimal() and int(column):
        return int(column) - 1
    index = header.find(column or "owner") if header else None
    if column and index is None:
        raise ValueError(f"there is no column '{column}': correct --owner-column")
    return index


def _check_widths(header: _Row, rows: list[_Row]) -> None:
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise ValueError(
                f"line {row.line} has more cells than there are headings: "
                "put double quotes around text that has a comma or a semicolon"
            )


def _label(row: _Row, index: int) -> str:
    label = row.cell(index)
    if not label:
        raise ValueError(f"line {row.line} has no label: fill it in, or delete the line")
    if len(label) > MAX_LABEL_LENGTH:
        raise ValueError(f"line {row.line}: a label may have {MAX_LABEL_LENGTH} characters")
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", label, re.IGNORECASE):
        raise ValueError(
            f"line {row.line}: the spreadsheet has rounded a number to {label}: "
            "format the column as text, and save it again"
        )
    # Spreadsheets write ="007" to keep leading zeros.
    return re.sub(r'^="(.+)"$', r"\1", label)
