"""Reading who is in a class list.

No row is dropped silently: each is invited or named in a remark, or the whole list is refused.
"""

import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from hanamikoji.errors import RefusalError, quoted
from hanamikoji.names import check_text
from hanamikoji.phrases import some_of
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.inputs.own_columns import own_columns
from hanamikoji_cli.inputs.spreadsheets import Row, read_rows, unwrapped


def _key(text: str) -> str:
    """A heading without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def _keys(words: str) -> list[str]:
    return [_key(word) for word in words.split(",")]


# Headings of label columns, best first: numbers, then logins, then email addresses.
_LABELS = _keys("""Label, Identifier, Student number, Student no, Student ID, ID number, ID,
    SIS User ID, OrgDefinedId, Matriculation number, Candidate number, Roll number, Matrikelnummer,
    Matrikelnr, Studentnummer, Matricule, Numéro étudiant, N° étudiant, Matrícula, Matricola,
    学籍番号, 学号, 학번, Username, NetID, User ID, Login ID, Login, Benutzername, Identifiant,
    Email, Email address, E-Mail-Adresse, Courriel, Adresse de courriel, Correo electrónico""")
_FULL_NAMES = _keys("""Student, Name, Full name, Student name, Nom complet, Nombre completo, 氏名,
    姓名, Имя, ФИО""")
_GIVEN_NAMES = _keys("First name, Given name, Vorname, Prénom, Nombre, Nome, Voornaam")
_FAMILY_NAMES = _keys("""Last name, Family name, Surname, Nachname, Nom, Apellidos, Cognome,
    Achternaam, Name""")
_HEADINGS = {*_LABELS, *_FULL_NAMES, *_GIVEN_NAMES, *_FAMILY_NAMES}
# Rows that are not people: those that course sites add to their exports, and comments.
_NOBODY = re.compile(
    r"(^|\t)(Points Possible|Manual Posting|Class average|Student[,\t] ?Test|Test Student)(\t|$)"
    r"|_previewuser(\t|$)|^# |^(Date|Points)\t\t|^[-:\t]+$"
)
_TOTAL = re.compile(r"(grand |sub)?(totals?|summe|gesamt|average|合計)(:? *\d+|:)?", re.IGNORECASE)
_SPOILED = re.compile(r"\d([.,]\d+)?E\+\d+|#(N/A|NV|[A-Z/0]+[!?])", re.IGNORECASE)
_WHICH_COLUMN = "add --column HEADING, or --column NUMBER if the list has no headings"


class Invitee(NamedTuple):
    label: str
    owner: str = ""


class ClassList(NamedTuple):
    invitees: list[Invitee]
    remarks: list[str]
    """How the file was understood, for the organiser to check."""
    columns: dict[str, list[str]]
    """The list's other columns by heading, with a cell for each invitee. They are only printed."""


def read_class_list(
    path: Path,
    column: str | None = None,
    owner_column: str | None = None,
    sheet: str | None = None,
    all_rows: bool = False,
) -> ClassList:
    """`column` and `owner_column` are headings, or numbers from 1 in a file without headings."""
    remarks: list[str] = []
    try:
        rows = read_rows(path, sheet, remarks)
        header = None if _place_of(column, None) is not None else _headings_in(rows, column)
        below = rows[rows.index(header) + 1 :] if header else rows
        people = [row for row in below if all_rows or _is_a_person(row, header)]
        if not people:
            raise ValueError("it lists nobody")
        places = _label_places(header, column, people)
        owner = _place_of(owner_column or "owner", header)
        if owner_column and owner is None:
            raise ValueError(f"there is no column {quoted(owner_column)}: correct --owner-column")
        invitees = [_invitee(row, header, places, owner) for row in people]
        if not (header or all_rows) and _key(invitees[0].label) in _HEADINGS:
            raise ValueError(f"{people[0]} may be headings: give --column HEADING, or --all-rows")
        ((label, uses),) = Counter(each.label for each in invitees).most_common(1)
        if uses > 1 and header and len(header.cells) > 1 and not column:
            fix = f"make them differ, or {_choose_from(header)}"
            raise ValueError(f"{uses} rows have the label {quoted(label)}: {fix}")
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
    headings = " with ".join(quoted(header.cell(place)) for place in places) if header else ""
    source = headings or "a list with no headings"
    remarks.append(f"The labels come from {source}. The first person is on {people[0]}.")
    kept = {row.line for row in people}
    if skipped := [str(row) for row in rows if row.line not in kept and row is not header]:
        remarks.append(f"Skipped as not people: {some_of(skipped)}.")
    if uses > 1:
        remarks.append(f"Some labels repeat, such as {quoted(label)}. Each row is one person.")
    printed = {field: [getattr(each, field) for each in invitees] for field in Invitee._fields}
    return ClassList(invitees, remarks, own_columns(header, people, printed))


def _headings_in(rows: list[Row], column: str | None) -> Row | None:
    """The first row with a heading that we know. None for a plain list with one label a line."""
    wanted = {_key(column)} if column else _HEADINGS
    for at, row in enumerate(rows):
        if wanted.isdisjoint(map(_key, row.cells)) or "@" in "".join(row.cells):
            continue
        # A title above the headings has fewer cells, or a blank line after it.
        above = rows[at - 1]
        is_as_wide = sum(map(bool, above.cells)) >= sum(map(bool, row.cells))
        if at and is_as_wide and above.line == row.line - 1 and not column:
            raise ValueError(f"{row} may be headings or a person: {_WHICH_COLUMN}")
        return row
    if rows and (column or any(any(row.cells[1:]) for row in rows)):
        widest = max(rows, key=lambda row: sum(map(bool, row.cells)))
        cause = f"there is no column {quoted(column)}" if column else "no heading is recognised"
        raise ValueError(f"{cause}, in {widest}: {_WHICH_COLUMN}")
    is_code = [bool(re.search(r"[\d@]", row.cells[0])) for row in rows]
    if is_code[1:] and all(is_code[1:]) and not is_code[0]:
        raise ValueError(f"{rows[0]} may be a heading or a person: {_WHICH_COLUMN}")
    return None


def _is_a_person(row: Row, header: Row | None) -> bool:
    keys = [*map(_key, row.cells)]
    if _NOBODY.search("\t".join(row.cells)) or (header and keys == [*map(_key, header.cells)]):
        return False
    is_total = _TOTAL.fullmatch(next(filter(None, row.cells)))
    if is_total or len(_HEADINGS.intersection(keys)) > 1:
        raise ValueError(
            f"{row} may be {'a total' if is_total else 'headings'} or a person: "
            "delete the line, or add --all-rows if it is a person"
        )
    return True


def _label_places(header: Row | None, column: str | None, people: list[Row]) -> list[int]:
    """The best column that is not empty. A given name and a family name count as one."""
    if column or not header:
        return [_place_of(column, header) or 0]

    def best(headings: list[str]) -> list[int]:
        places = (
            at for key in headings for at, each in enumerate(header.cells) if _key(each) == key
        )
        return [at for at in places if any(row.cell(at) for row in people)][:1]

    parts = best(_GIVEN_NAMES) + best(_FAMILY_NAMES)
    if not (places := best(_LABELS) or (parts if len(parts) == 2 else best(_FULL_NAMES) or parts)):
        raise ValueError(f"the columns that could be labels are empty: {_choose_from(header)}")
    return places


def _place_of(column: str | None, header: Row | None) -> int | None:
    if column and column.isdecimal() and int(column):
        return int(column) - 1
    keys = [*map(_key, header.cells)] if header else []
    return keys.index(_key(column)) if column and _key(column) in keys else None


def _invitee(row: Row, header: Row | None, places: list[int], owner: int | None) -> Invitee:
    if header and any(row.cells[len(header.cells) :]):
        raise ValueError(f"{row} has more cells than there are headings: put text in quotes")
    if not (label := " ".join(filter(None, map(row.cell, places)))):
        other = f", or {_choose_from(header)}" if header else ""
        raise ValueError(f"{row} has no label: fill it in, delete the line{other}")
    # As in a column where every cell is "Student".
    if header and _key(label) == _key(header.cell(places[0])):
        raise ValueError(f"{header} may be headings or a person: {_WHICH_COLUMN}")
    invitee = Invitee(unwrapped(label), unwrapped(row.cell(owner)))
    for what, text in invitee._asdict().items():
        if _SPOILED.fullmatch(text):
            raise ValueError(f"{row} has a rounded number or a failed formula: make it plain text")
        try:  # The server checks this too, but by then it may have made the earlier invitations.
            check_text(f"the {what}", text)
        except RefusalError as error:
            raise ValueError(f"line {row.line}: {error.message}") from None
    return invitee


def _choose_from(header: Row) -> str:
    return f"add --column with one of {some_of([quoted(each) for each in header.cells if each])}"
