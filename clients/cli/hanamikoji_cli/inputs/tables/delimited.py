"""Tables in text, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections.abc import Iterator

from hanamikoji.textfiles import decoded
from hanamikoji_cli.inputs.tables.rows import Row, filled_rows, named, tidy

# Each line of a web page, a PDF, rich text or JSON would pass for a row.
_OTHER_FORMAT = re.compile(
    r'\s*(<[?!]|<(html|head|meta|body|div|table)[\s>]|%PDF|\{\\rtf|[\[{]\s*["{])', re.IGNORECASE
)


def read_delimited(content: bytes, remarks: list[str]) -> list[Row]:
    text = re.sub(r"\Asep=.$", "", _decoded(content, remarks), flags=re.IGNORECASE | re.MULTILINE)
    if _OTHER_FORMAT.match(text):
        raise ValueError("this is a web page or a document, and not a table: save it as CSV UTF-8")
    lines = io.StringIO(text, None).readlines()
    try:
        readings = {each: filled_rows(_rows(lines, each)) for each in "\t;,|"}
    except csv.Error:
        raise ValueError("a cell is far too long: look for a quote that is not closed") from None
    delimiter = max(readings, key=lambda each: sum(map(_is_divided, readings[each])))
    rows = readings[delimiter]
    if folded := [row for row in rows if _runs_on(row, lines, delimiter)]:
        remarks.append(f"Quotes join several lines into one row at {named(folded)}.")
    if comments := [row for row in rows if _is_comment(row)]:
        remarks.append(f"Skipped as comments: {named(comments)}.")
    return [row for row in rows if not _is_comment(row)]


def _decoded(content: bytes, remarks: list[str]) -> str:
    try:
        text = decoded(content)
    except UnicodeError:
        # This is what Excel's plain "CSV" means in most of Europe and the Americas.
        remarks.append("The roster is not UTF-8, and was read as Windows-1252: check any accents.")
        text = content.decode("cp1252", "replace")
    if "\0" in text or "\ufffd" in text:
        raise ValueError("some of it is not readable text: save it as CSV UTF-8")
    # Files that were joined end to end have a BOM at each seam.
    return text.replace("\ufeff", "")


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    first_line = 1
    for cells in reader:
        if any(cells):
            yield tidy(first_line, cells)
        first_line = reader.line_num + 1


def _runs_on(row: Row, lines: list[str], delimiter: str) -> bool:
    """Say if the row takes several lines. Refuse it if a stray quote has swallowed them."""
    span = range(row.line - 1, len(lines))
    lenient, strict = (
        csv.reader(
            map(lines.__getitem__, span), delimiter=delimiter, skipinitialspace=True, strict=strict
        )
        for strict in (False, True)
    )
    next(lenient)
    if lenient.line_num == 1:
        return False
    try:
        next(strict)
    except csv.Error:
        raise ValueError(
            f"line {row.line} opens a quote that it does not close: close it, or delete it"
        ) from None
    return True


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("# ")


def _is_divided(row: Row) -> bool:
    return len(row.cells) > 1 and not _is_comment(row)
