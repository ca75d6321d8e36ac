"""`hanamikoji ladder`."""

from collections.abc import Sequence

from hanamikoji.v1.ladder_pb2 import GetLadderRequest, LadderEntry, WatchLadderRequest
from hanamikoji_cli.commands.options import (
    CsvFlag,
    Flag,
    JsonFlag,
    NoLabelsFlag,
    ServerOption,
    at_most_one,
)
from hanamikoji_cli.remote.calls import PAGE_SIZE, Remote, pages
from hanamikoji_cli.remote.streams import resumed
from hanamikoji_cli.terminal.ladder import (
    LADDER_KEYS,
    ladder_json,
    ladder_table,
    rating_in_words,
)
from hanamikoji_cli.terminal.output import print_json, stdout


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
    if csv:
        _export(server, all_versions, no_labels)
        return
    with Remote(server) as remote:
        if watch:
            _watch(remote, all_versions)
        elif json:
            print_json({"ladder": ladder_json(fetch_ladder(remote, all_versions))})
        else:
            stdout.print(ladder_table(fetch_ladder(remote, all_versions)))


def fetch_ladder(remote: Remote, all_versions: bool = False) -> list[LadderEntry]:
    request = GetLadderRequest(all_versions=all_versions)
    # The ladder may move between two pages, and then a line comes twice.
    entries = {
        (entry.name, entry.version): entry
        for page in pages(remote.ladder.GetLadder, request)
        for entry in page.entries
    }
    return list(entries.values())


def _export(server: str | None, all_versions: bool, no_labels: bool) -> None:
    from hanamikoji_cli.commands.results_csv import export_remote, print_export

    with export_remote(server, no_labels) as remote:
        entries = fetch_ladder(remote, all_versions)
    print_export(LADDER_KEYS, ladder_json(entries), [entry.label for entry in entries])


def _watch(remote: Remote, all_versions: bool) -> None:
    from hanamikoji_cli.terminal.screen import Screen, rows_that_fit

    request = WatchLadderRequest(all_versions=all_versions, limit=PAGE_SIZE)
    with Screen() as screen:
        for update in resumed(
            lambda: remote.ladder.WatchLadder(request), on_break=screen.warn_of_lost_server
        ):
            if stdout.is_terminal:
                screen.draw(ladder_table(update.entries[: rows_that_fit(reserved=5)]))
            else:
                screen.print_changes(_lines(update.entries))


def _lines(entries: Sequence[LadderEntry]) -> list[str]:
    return [
        f"{entry.rank}. {entry.name} {entry.version}: {rating_in_words(entry.rating)}"
        for entry in entries
    ] or ["No rated games have been played yet."]
