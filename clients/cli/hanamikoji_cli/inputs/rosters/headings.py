"""Finding a class list's row of headings, and refusing to take a person for it."""

from hanamikoji.errors import quoted
from hanamikoji_cli.inputs.rosters.words import HEADING_ENDING, PERSONAL, key
from hanamikoji_cli.inputs.tables.rows import Row

# A title may stand above the headings.
ROWS_SEARCHED = 20


def find_headings(rows: list[Row], column: str | None) -> Row | None:
    """Give the row of headings, or None for a plain list with one label a line."""
    top = rows[:ROWS_SEARCHED]
    wanted = {key(column)} if column else PERSONAL
    # The first row with the most headings: a role of "Student" further down is not one.
    header = max(top, key=lambda row: len(wanted & keys(row)))
    if wanted & keys(header):
        if not column:
            _check_not_a_person(header, rows)
        return header
    if column or any(any(row.cells[1:]) for row in rows):
        widest = max(top, key=lambda row: len(row.filled))
        cause = f"there is no column {quoted(column)}" if column else None
        raise unclear_column(widest, cause)
    first, *others = (row.cells[0] for row in rows)
    if HEADING_ENDING.search(first):
        return rows[0]
    if others and not _is_code(first) and all(map(_is_code, others)):
        raise ValueError(
            f"{rows[0]} may be a heading or a person: "
            "add --column HEADING if it is a heading, or --column 1 if it is a person"
        )
    return None


def unclear_column(row: Row, cause: str | None = None) -> ValueError:
    return ValueError(
        f"{cause or 'it is not clear where the labels are'} "
        f"(line {row.line} has {', '.join(row.cells)[:200]}): "
        "add --column HEADING, or --column NUMBER if the file has no headings"
    )


def keys(row: Row) -> set[str]:
    return set(map(key, row.filled))


def shape(text: str) -> tuple[bool, ...]:
    """What kind of text this is: numbers, logins, addresses and full names all differ."""
    has_digits, has_letters = any(map(str.isdigit, text)), any(map(str.isalpha, text))
    return has_digits, has_letters, "@" in text, " " in text, ":" in text


def _is_code(text: str) -> bool:
    return "@" in text or any(map(str.isdigit, text))


def _check_not_a_person(header: Row, rows: list[Row]) -> None:
    at = rows.index(header)
    above, below = rows[:at], rows[at + 1 :]
    known = [index for index, cell in enumerate(header.cells) if key(cell) in PERSONAL]
    word = header.cells[known[0]]
    fix = (
        f"add --column {quoted(word)} if it holds the headings, "
        f"or --column {'NUMBER' if len(header.filled) > 1 else 1} if there are none"
    )
    # In a list without headings, "Student" may be everybody's role.
    if len(known) == 1 and (
        any(shape(cell) == shape("ada@uni.test") for cell in header.cells)
        or any(row.cell(known[0]) == word and keys(row) != keys(header) for row in below)
    ):
        raise ValueError(f"{header} may be headings or a person: {fix}")
    if not above:
        return
    # A title may look like a name, but then a gap sets it apart.
    is_set_apart = bool(below) and header.line - above[-1].line > below[0].line - header.line
    shapes = {tuple(map(shape, row.filled)) for row in below}
    for row in above:
        is_like_those_below = not below or tuple(map(shape, row.filled)) in shapes
        is_login = len(header.filled) == 1 and row.filled[0].islower() and " " not in row.filled[0]
        if is_login or (is_like_those_below and not is_set_apart):
            raise ValueError(f"{row} may be a person, but {header} looks like headings: {fix}")
