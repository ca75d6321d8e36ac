"""`hanamikoji replay`: where a bot now differs from a recorded game."""

import sys
from contextlib import ExitStack, nullcontext, redirect_stdout
from itertools import chain, islice
from typing import Annotated, Literal

from cyclopts import Parameter

from hanamikoji.game.cards import spell
from hanamikoji.game.records import Record
from hanamikoji.names import folded
from hanamikoji_cli.commands.options import Duration, JsonFlag, ServerOption, at_most_one
from hanamikoji_cli.commands.recorded_games import no_game, recorded_games
from hanamikoji_cli.commands.running_bots import BotArgument, LoadTime, running_bots
from hanamikoji_cli.commands.submissions import Memory, Share, ready_to_play
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.terminal.games import print_differences, print_total_differences
from hanamikoji_cli.terminal.output import print_json
from hanamikoji_client.records import USUAL_TIME_CONTROL
from hanamikoji_runner.players.player import LOAD_SECONDS
from hanamikoji_runner.program import Kind, parse_program
from hanamikoji_runner.replay import Comparison, play_back, player_for_replay


def replay(
    bot: BotArgument,
    game: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    seat: Literal[0, 1] | None = None,
    name: Annotated[str | None, Parameter(metavar="NAME")] = None,
    id: Annotated[str | None, Parameter(metavar="ID")] = None,
    move_time: Annotated[Duration | None, Parameter(show_default=False)] = None,
    load_time: LoadTime = LOAD_SECONDS,
    share: Share = None,
    memory: Memory = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Feed a recorded game to a bot, and show where it now chooses differently.

    The game goes on as recorded, whatever the bot chooses. A Python bot of your own runs in this
    process, so `breakpoint()` and debuggers work. With neither --seat nor --name, the bot takes
    the seat that has its own name, or else each seat in turn. A zip takes only its own.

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
        program = parse_program(bot)
        if program.kind is Kind.ARCHIVE and seat is None and name is None:
            name = program.name  # The file has the games of a whole class.
        games = recorded_games(game, id, server)
        first = list(islice(games, 1))  # Opens the file now, since the bot may change directory.
        program = stack.enter_context(ready_to_play(program, share, memory))
        player = stack.enter_context(player_for_replay(program, load_time))
        for line, record, steps, _ in chain(first, games):
            control = record.time_control or USUAL_TIME_CONTROL
            if move_time is not None:
                control = control._replace(move_time_ms=move_time)
            for taken in _seats(record, seat, name, program.name) if steps else ():
                comparisons = play_back(player, record, steps, taken, control)
                results.append(_result(line, record, taken, comparisons))
                if not json:
                    print_differences(results[-1])
    if not results:
        raise no_game("replay", game, id, name)
    if json:
        print_json({"games": results})
    elif len(results) > 1:
        print_total_differences(results)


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
