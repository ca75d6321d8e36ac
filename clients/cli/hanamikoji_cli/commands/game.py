"""`hanamikoji game list`, `show` and `export`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice
from json import dumps
from typing import Annotated, Any

from cyclopts import Parameter

from hanamikoji.v1 import records_pb2 as pb
from hanamikoji.wire.records import record_json
from hanamikoji_cli.commands.options import (
    BotFilter,
    JsonFlag,
    Limit,
    ServerOption,
    TournamentFilter,
)
from hanamikoji_cli.documents.values import enum_name, local_time, utc_time
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.remote.calls import Remote, Unreachable, pages
from hanamikoji_cli.remote.streams import resumed
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.output import note, print_json, progress, stdout

# A broken export waits about 30 seconds for its server to come back.
EXPORT_TRIES = 16

VoidedFlag = Annotated[bool, Parameter(show_default=False, help="Include void games.")]


def list_games(
    *,
    tournament: TournamentFilter = "",
    bot: BotFilter = "",
    voided: VoidedFlag = False,
    limit: Limit = 50,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """List finished games, newest first."""
    wanted = pb.GameFilter(tournament=tournament, bot=bot, include_voided=voided)
    with Remote(server) as remote:
        # One more than is shown tells whether there are more.
        found = pages(remote.games.ListGames, pb.ListGamesRequest(filter=wanted), limit + 1)
        games = list(islice((game for page in found for game in page.games), limit + 1))
    shown = [_summary(game) for game in games[:limit]]
    if json:
        print_json({"games": shown})
        return
    table = Grid(">Id", "Tournament", "Seat 0", ">Score", "Seat 1", "Ending", ">Time")
    for game, summary in zip(games, shown, strict=False):
        first, second = summary["players"]
        ending = "void" if game.voided else summary["termination"].replace("_", " ")
        cells = (game.id, game.tournament or "(ladder)", first, _score(game), second)
        table.add_row(*cells, ending, local_time(game.end_time))
    stdout.print(table if games else "There are no such games yet.")
    if len(games) > limit:
        note(f"These are the newest {limit:,}. --limit N lists more.")


def show(id: str, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Draw a finished game move by move.

    Parameters
    ----------
    id
        The game's id, as `game list` gives it.
    """
    from hanamikoji_cli.terminal.board import print_game

    with Remote(server) as remote:
        record = record_json(remote.games.GetGame(pb.GetGameRequest(id=id)).game)
    if json:
        print_json(record)
    else:
        print_game(stdout, record)


def export(
    *,
    tournament: TournamentFilter = "",
    bot: BotFilter = "",
    voided: VoidedFlag = False,
    after: Annotated[str, Parameter(metavar="ID", show_default=False)] = "",
    server: ServerOption = None,
) -> None:
    """Write game records to standard output, one JSON object a line, oldest first.

    Parameters
    ----------
    after
        Only games stored after this one, to add to an earlier export.
    """
    wanted = pb.GameFilter(tournament=tournament, bot=bot, include_voided=voided)
    request = pb.ExportGamesRequest(filter=wanted, after_id=after)
    # On a terminal the records are their own sign of progress, and a bar would garble them.
    display = nullcontext(None) if sys.stdout.isatty() else progress("Games exported")
    with Remote(server) as remote, display as update:
        for count, game in enumerate(exported_games(remote, request), 1):
            sys.stdout.write(dumps(record_json(game)) + "\n")
            if update and count % 100 == 0:
                update(count)


def exported_games(
    remote: Remote, request: pb.ExportGamesRequest, sleep: Callable[[float], None] = time.sleep
) -> Iterator[pb.Game]:
    """Yield each game once, going on from the last if the stream breaks."""
    # Not kept in the request: a message holds on to every string that it was ever given.
    first_id = last_id = request.after_id

    def open_stream() -> Iterator[pb.ExportGamesResponse]:
        request.after_id = last_id
        return remote.games.ExportGames(request)

    try:
        for response in resumed(open_stream, tries=EXPORT_TRIES, sleep=sleep):
            for game in response.games:
                yield game
                last_id = game.id
    except Unreachable as error:
        if last_id == first_id:
            raise
        fix = f"the export is not whole: add the rest with --after {last_id}"
        raise Failure(f"{error}; {fix}") from None


def _summary(game: pb.Game) -> dict[str, Any]:
    return {
        "id": game.id,
        "tournament": game.tournament or None,
        "players": [player.name for player in game.players],
        "winner": game.winner if game.HasField("winner") else None,
        "termination": enum_name(game, "termination").replace("-", "_"),
        "rated": game.rated,
        "voided": game.voided,
        "end_time": utc_time(game.end_time),
    }


def _score(game: pb.Game) -> str:
    if game.HasField("winner"):
        return "0-1" if game.winner else "1-0"
    return "0-0" if enum_name(game, "termination") == "no-show" else "draw"
