"""`hanamikoji ladder`."""

from hanamikoji.v1.ladder_pb2 import GetLadderRequest, LadderEntry, WatchLadderRequest
from hanamikoji_cli.commands.options import (
    CsvFlag,
    Flag,
    JsonFlag,
    NoLabelsFlag,
    ServerOption,
    at_most_one,
    token_for_labels,
)
from hanamikoji_cli.documents.ladder import LADDER_KEYS, ladder_document
from hanamikoji_cli.remote.calls import PAGE_SIZE, Remote, listed
from hanamikoji_cli.remote.streams import resumed
from hanamikoji_cli.terminal.ladder import ladder_lines, ladder_table
from hanamikoji_cli.terminal.output import print_result, stdout
from hanamikoji_cli.terminal.screen import Screen, rows_that_fit
from hanamikoji_cli.terminal.spreadsheets import print_labelled_csv


def ladder(
    *,
    all_versions: Flag = False,
    watch: Flag = False,
    json: JsonFlag = False,
    csv: CsvFlag = False,
    no_labels: NoLabelsFlag = False,
    server: ServerOption = None,
) -> None:
    """Show the ratings, best first, each with its 95% interval.

    Parameters
    ----------
    all_versions
        List every version of each bot, not only its latest.
    watch
        Keep it up to date until Ctrl-C.
    """
    at_most_one(watch=watch, json=json, csv=csv)
    with Remote(server, token_for_labels(server, csv, no_labels)) as remote:
        if watch:
            _watch(remote, all_versions)
            return
        entries = _fetch(remote, all_versions)
    rows = ladder_document(entries)
    if csv:
        print_labelled_csv(LADDER_KEYS, rows, [entry.label for entry in entries])
    else:
        print_result(json, {"ladder": rows}, lambda: ladder_table(rows))


def _fetch(remote: Remote, all_versions: bool) -> list[LadderEntry]:
    entries = listed(
        remote.ladder.GetLadder, GetLadderRequest(all_versions=all_versions), "entries"
    )
    # The ladder may move between two pages, and then a line comes twice.
    return list({(entry.name, entry.version): entry for entry in entries}.values())


def _watch(remote: Remote, all_versions: bool) -> None:
    request = WatchLadderRequest(all_versions=all_versions, limit=PAGE_SIZE)
    with Screen() as screen:
        for update in resumed(lambda: remote.ladder.WatchLadder(request), on_break=screen.warn):
            rows = ladder_document(update.entries)
            if stdout.is_terminal:
                screen.draw(ladder_table(rows[: rows_that_fit(reserved=5)]))
            else:
                screen.print_changes(ladder_lines(rows))
