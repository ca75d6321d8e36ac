"""Tables in .xlsx workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from openpyxl import load_workbook

from hanamikoji.errors import quoted
from hanamikoji_cli.inputs.tables.rows import Row, filled_rows, tidy

MAX_UNPACKED_BYTES = 20_000_000
# The time to read goes by XML elements, of which a cell has two or three.
MAX_ELEMENTS = 500_000
# One cell far from the others makes millions of blank ones, which are not in the file.
MAX_CELLS_WITH_BLANKS = 2_000_000
# A spreadsheet keeps 15 digits of a number.
_LEAST_ROUNDED = 10**15
UNCALCULATED = "#UNCALCULATED!"


class _TooLarge(Exception):
    pass


def read_workbook(content: bytes, sheet: str | None, remarks: list[str]) -> list[Row]:
    try:
        _check_size(content)
        sheets, hidden = _sheets(content)
    except _TooLarge:
        raise ValueError(
            f"unpacked, it is over the limit of {MAX_UNPACKED_BYTES // 1_000_000} MB or about "
            "200,000 cells: save it as CSV UTF-8, or copy the class list into a new workbook"
        ) from None
    except Exception:  # openpyxl has no error of its own: damage can raise any kind.
        raise ValueError(
            "this is not an .xlsx workbook, or it is damaged: "
            "open it in a spreadsheet, and save it as CSV UTF-8 or .xlsx"
        ) from None
    if not sheets:
        return []
    if sheet:
        chosen = [name for name in sheets if name.strip().casefold() == sheet.strip().casefold()]
    else:
        chosen = [name for name in sheets if name not in hidden]
    if len(chosen) != 1:
        cause = (
            f"no sheet {quoted(sheet)} has rows" if sheet else "it is not clear which sheet to read"
        )
        raise ValueError(f"{cause}: add --sheet with one of {', '.join(map(quoted, sheets))}")
    if others := [quoted(name) for name in sheets if name not in chosen]:
        remarks.append(f"Read the sheet {quoted(chosen[0])}, and not {', '.join(others)}.")
    return filled_rows(sheets[chosen[0]])


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # zipfile stops reading a member at the size that it claims.
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _TooLarge
        parts = (archive.open(member).read(MAX_UNPACKED_BYTES) for member in archive.infolist())
        if sum(part.count(b"<") - part.count(b"</") for part in parts) > MAX_ELEMENTS:
            raise _TooLarge


def _sheets(content: bytes) -> tuple[dict[str, list[Row]], set[str]]:
    """Give the sheets that are not blank, and the names of the hidden ones."""
    sheets: dict[str, list[Row]] = {}
    cells_read = 0
    with (
        warnings.catch_warnings(action="ignore"),  # They are about styles and extensions.
        closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as values,
        closing(load_workbook(io.BytesIO(content), read_only=True)) as formulas,
    ):
        for sheet in values.worksheets:
            rows = []
            pairs = zip(_cells(sheet), _cells(formulas[sheet.title]), strict=True)
            for line, (cells, sources) in enumerate(pairs, 1):
                cells_read += len(cells) or 1
                if cells and any((row := tidy(line, map(_text, cells, sources))).cells):
                    rows.append(row)
                if cells_read > MAX_CELLS_WITH_BLANKS:
                    raise _TooLarge
            if rows:
                sheets[sheet.title] = rows
        return sheets, {each.title for each in values.worksheets if each.sheet_state != "visible"}


def _cells(sheet: Any) -> Iterator[Any]:
    # Some programs state too small a size, and openpyxl would stop there.
    sheet.reset_dimensions()
    yield from sheet.iter_rows()


def _text(cell: Any, source: Any) -> str:
    value = cell.value
    if value is None:
        # A program that writes a formula may store no result. A result of "" has the type "str".
        return UNCALCULATED if source.data_type == "f" and cell.data_type != "str" else ""
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1:
        return str(value)
    if value >= _LEAST_ROUNDED:
        return f"{value:E}"
    # The format 00000 is how a sheet shows leading zeros.
    zeros = re.fullmatch("0+", cell.number_format or "")
    return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
