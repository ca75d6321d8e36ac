"""Standings and ladder as CSV: the one place where results meet private labels."""

from collections.abc import Mapping, Sequence

from hanamikoji_cli.remote.calls import Remote
from hanamikoji_cli.remote.tokens import admin_token
from hanamikoji_cli.terminal.output import note
from hanamikoji_cli.terminal.spreadsheets import print_csv


def export_remote(server: str | None, no_labels: bool) -> Remote:
    """The server gives labels only to the admin's token, so other calls are made without it."""
    return Remote(server, None if no_labels else admin_token(server))


def print_export(
    columns: Sequence[str], rows: Sequence[Mapping[str, object]], labels: Sequence[str]
) -> None:
    """Print the rows, with a last column of labels if there are any."""
    if not any(labels):
        print_csv(columns, rows)
        return
    labelled = ({**row, "label": label} for row, label in zip(rows, labels, strict=True))
    print_csv([*columns, "label"], labelled)
    note("This export has private labels. Add --no-labels for a copy to publish.")
