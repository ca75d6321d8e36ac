"""`hanamikoji replay`: where a bot now differs from a recorded game."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext, redirect_stdout
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from cyclopts import Parameter

from hanamikoji.game.cards import spell
from hanamikoji.game.records import Record, RecordError, TimeControl, parse_record, read_record
from hanamikoji.game.replay import Step
from hanamikoji.game.replay import replay as steps_of
from hanamikoji.names import folded
from hanamikoji.v1.records_pb2 import GetGameRequest
from hanamikoji.wire.records import record_json
from hanamikoji_cli.commands.options import Duration, JsonFlag, ServerOption, at_most_one
from hanamikoji_cli.commands.running_bots import BotArgument, LoadTime, running_bots
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.errors import Failure, UsageError
from hanamikoji_cli.inputs.record_files import record_texts, source_name
from hanamikoji_cli.remote.calls import Remote
from hanamikoji_cli.runner.build import built
from hanamikoji_cli.runner.playback import Comparison, play_back, player_for_playback
from hanamikoji_cli.runner.spec import parse_spec
from hanamikoji_cli.terminal.games import print_differences
from hanamikoji_cli.terminal.output import print_json

# For a record that does not give its own.
_USUAL_TIME_CONTROL = TimeControl(move_time_ms=1000, bank_ms=10_000)


class _Game(NamedTuple):
    line: int | None
    record: Record
    steps: list[Step]


def replay(
    bot: BotArgument,
    game: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    seat: Literal[0, 1] | None = None,
    name: Annotated[str | None, Parameter(metavar="NAME")] = None,
    id: Annotated[str | None, Parameter(metavar="ID")] = None,
    move_time: Annotated[Duration | None, Parameter(show_default=False)] = None,
    load_time: LoadTime = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Feed a recorded game to a bot, and show where it now chooses differently.

    The game goes on as recorded, whatever the bot chooses. A Python bot runs in this process, so
    `breakpoint()` and debuggers work. With neither --seat nor --name, the bot takes the seat
    that has its own name, or else each seat in turn.

    Parameters
    ----------
    game
        A game's id on the server, or a file of records, or - for standard input.
    seat
        The seat to take.
    name
        Take the seat of the player with this name.
    id
        Replay only this game of the file.
    move_time
        The free time for each decision. Default: the game's own.
    """
    at_most_one(seat=seat is not None, name=name is not None)
    results = []
    # What the bot prints must not get into the JSON.
    quiet = redirect_stdout(sys.stderr) if json else nullcontext()
    with running_bots(), quiet, ExitStack() as stack:
        spec = parse_spec(bot)
        games = _games(game, id, server)
        first = list(islice(games, 1))  # Opens the file now, since the bot may change directory.
        player = stack.enter_context(player_for_playback(built(spec), load_time))
        for line, record, steps in chain(first, games):
            control = record.time_control or _USUAL_TIME_CONTROL
            if move_time is not None:
                control = control._replace(move_time_ms=move_time)
            for taken in _seats(record, seat, name, spec.name) if steps else ():
                comparisons = play_back(player, record, steps, taken, control)
                results.append(_result(line, record, taken, comparisons))
                if not json:
                    print_differences(results[-1])
    if not results:
        wanted = (f" with the id {id!r}" if id else "") + (f" played by {name!r}" if name else "")
        raise Failure(f"there is no game{wanted} to replay in {source_name(game)}")
    if json:
        print_json({"games": results})


def _games(source: str, wanted_id: str | None, server: str | None) -> Iterator[_Game]:
    line = None
    try:
        if _is_file(source):
            for line, text in record_texts(source):
                record = parse_record(text)
                if wanted_id in (None, record.id):
                    yield _Game(line, record, steps_of(record))
        elif wanted_id is not None:
            raise UsageError(f"--id picks a game from a file, and there is no file {source!r}")
        else:
            with Remote(server) as remote:
                message = remote.games.GetGame(GetGameRequest(id=source)).game
            record = read_record(record_json(message))
            yield _Game(None, record, steps_of(record))
    except RecordError as error:
        place = f"game {source}" if line is None else f"{source_name(source)}, line {line}"
        raise Failure(f"{place}: {error}") from None


def _is_file(source: str) -> bool:
    """What looks like a path is taken for one, so that a typo is not blamed on the server."""
    return source == "-" or bool(re.search(r"[./\\]", source)) or Path(source).exists()


def _seats(record: Record, seat: int | None, name: str | None, own_name: str) -> list[int]:
    if seat is not None:
        return [seat]
    wanted = folded(own_name if name is None else name)
    named = [each for each, player in enumerate(record.players or ()) if folded(player) == wanted]
    return named if named or name is not None else [0, 1]


def _result(line: int | None, record: Record, seat: int, comparisons: list[Comparison]) -> Document:
    return {
        "id": record.id,
        "line": line,
        "seat": seat,
        "name": record.players[seat] if record.players else None,
        "decisions": len(comparisons),
        "differences": [
            {
                "round": view.round,
                "move": len(view.moves) + 1,
                "hand": spell(view.hand),
                "offer": view.offer and str(view.offer),
                "recorded": recorded and str(recorded),
                "chosen": str(chosen or "resign"),
            }
            for view, recorded, chosen in comparisons
            if chosen is not recorded
        ],
    }
