"""Telling by its content what kind of table a file is: exports often have the wrong ending."""

from pathlib import Path

from hanamikoji_cli.inputs.tables.delimited import read_delimited
from hanamikoji_cli.inputs.tables.rows import Row

MAX_BYTES = 5_000_000
ZIP_SIGNATURE = b"PK\x03\x04"
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_table(path: Path, sheet: str | None, remarks: list[str]) -> list[Row]:
    """Give the rows that are not blank, and add to the remarks whatever was assumed."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(
            f"it is over the limit of {MAX_BYTES // 1_000_000} MB: leave out the columns that "
            "are not needed"
        )
    if content.startswith(OLD_OFFICE_SIGNATURE):
        raise ValueError(
            "this is an old .xls workbook, or one with a password: "
            "save it as CSV UTF-8, or as .xlsx with no password"
        )
    if content.startswith(ZIP_SIGNATURE):
        # openpyxl is slow to import, and only a workbook needs it.
        from hanamikoji_cli.inputs.tables.workbooks import read_workbook

        return read_workbook(content, sheet, remarks)
    if sheet:
        raise ValueError("this is text, which has no sheets: leave out --sheet")
    return read_delimited(content, remarks)
