"""`hanamikoji admin invite` and `admin invitations`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from cyclopts import Parameter

from hanamikoji.phrases import counted
from hanamikoji.v1 import admin_pb2 as pb
from hanamikoji_cli.commands.options import Flag, JsonFlag, ServerOption
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.inputs.class_lists import ClassList, Invitee, read_class_list
from hanamikoji_cli.remote.calls import Remote, listed
from hanamikoji_cli.remote.tokens import admin_remote
from hanamikoji_cli.terminal.output import note, print_json
from hanamikoji_cli.terminal.spreadsheets import print_csv

MOST_AT_ONCE = 10_000
MOST_PER_CALL = 1_000

ColumnOption = Annotated[str | None, Parameter(metavar="HEADING")]


def invite(
    count_or_roster: str,
    /,
    *,
    column: ColumnOption = None,
    owner_column: ColumnOption = None,
    sheet: Annotated[str | None, Parameter(metavar="NAME")] = None,
    all_rows: Flag = False,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Make invitations, each good for registering one bot, and print their codes as CSV.

    Save the output: the server cannot show a code again.

    Parameters
    ----------
    count_or_roster
        How many to make; or a CSV file, text file or workbook with a private label, such as a
        student number, for each.
    column
        The list's column of labels: its heading, or its number if there are no headings.
    owner_column
        The list's column of owners, if it is not headed "owner". Games between one owner's
        bots are not rated.
    sheet
        The workbook's sheet, if it has several.
    all_rows
        Invite every row below the headings, even one that looks like a total or a test student.
    """
    if count_or_roster.removeprefix("-").isdecimal():
        if column or owner_column:
            raise UsageError("--column and --owner-column need a class list, not a count")
        if sheet or all_rows:
            raise UsageError("--sheet and --all-rows need a class list, not a count")
        people = ClassList([Invitee("")] * _checked(int(count_or_roster[:12])), [])
    else:
        people = read_class_list(Path(count_or_roster), column, owner_column, sheet, all_rows)
        _checked(len(people.invitees))
    with admin_remote(server) as remote:
        _print(("label", "owner", "code"), _create(remote, people.invitees), json)
    for remark in people.remarks:
        note(remark)
    note(f"Made {counted(len(people.invitees), 'invitation')}. A code is shown only once.")


def invitations(*, json: JsonFlag = False, server: ServerOption = None) -> None:
    """List the invitations as CSV, with their private labels and the bots that used them."""
    with admin_remote(server) as remote:
        every = listed(remote.admin.ListInvitations, pb.ListInvitationsRequest(), "invitations")
        _print(("label", "owner", "bot"), every, json)


def _checked(count: int) -> int:
    if not 1 <= count <= MOST_AT_ONCE:
        raise UsageError(f"ask for 1 to {MOST_AT_ONCE:,} invitations at a time")
    return count


def _create(remote: Remote, invitees: list[Invitee]) -> Iterator[pb.Invitation]:
    for start in range(0, len(invitees), MOST_PER_CALL):
        request = pb.CreateInvitationsRequest(request_id=str(uuid4()))
        for label, owner in invitees[start : start + MOST_PER_CALL]:
            request.invitations.add(label=label, owner=owner)
        yield from remote.admin.CreateInvitations(request).invitations


def _print(columns: tuple[str, ...], found: Iterator[pb.Invitation], json: bool) -> None:
    rows = ({column: getattr(each, column) or None for column in columns} for each in found)
    if json:
        print_json({"invitations": list(rows)})
    else:
        print_csv(columns, rows)
