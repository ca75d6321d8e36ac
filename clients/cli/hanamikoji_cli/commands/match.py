"""`hanamikoji match`."""

import json as json_lines
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from hashlib import sha256
from pathlib import Path
from typing import Annotated, TextIO

from cyclopts import Parameter, validators

from hanamikoji.names import folded
from hanamikoji.ratings.sprt import Sprt
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.records import record_json
from hanamikoji_cli.commands.options import Duration, JsonFlag
from hanamikoji_cli.commands.running_bots import BotArgument, Concurrency, running_bots
from hanamikoji_cli.documents.match import MatchScore
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.runner.bot_process import bot_process
from hanamikoji_cli.runner.children import cores
from hanamikoji_cli.runner.local_arena import local_arena
from hanamikoji_cli.runner.spec import BotSpec, Kind, parse_spec
from hanamikoji_cli.terminal.match import score_in_brief, score_in_words
from hanamikoji_cli.terminal.output import note, print_json, progress, say

MOST_GAMES = 100_000
_HUMAN_MOVE_TIME_MS = 600_000
_SECONDS_FOR_LAST_NOTICES = 2
_SECONDS_BETWEEN_UPDATES = 0.25

Games = Annotated[int, Parameter(metavar="N", validator=validators.Number(gte=1, lte=MOST_GAMES))]


def match(
    first: BotArgument,
    second: BotArgument,
    /,
    *,
    games: Games | None = None,
    move_time: Duration | None = None,
    bank: Duration = 10_000,
    seed: Annotated[str | None, Parameter(metavar="S", allow_leading_hyphen=True)] = None,
    sprt: Annotated[str | None, Parameter(metavar="ELO0,ELO1", allow_leading_hyphen=True)] = None,
    concurrency: Concurrency | None = None,
    save: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    json: JsonFlag = False,
) -> None:
    """Compare two bots on a throw-away server.

    Seats alternate. The Elo difference is the first bot's lead over the second.

    Parameters
    ----------
    games
        How many. Default: 100; with --sprt, up to 100,000; with human, 1.
    move_time
        Free time for each decision. Default: 1s; with human, 10m.
    bank
        Time for a whole game that overruns draw on.
    seed
        Any text. The same seed gives the same deals again.
    sprt
        Stop as soon as the first bot is shown to lead by at most ELO0 (fail) or by at least
        ELO1 (pass), such as 0,20. Each verdict is wrong at most 5% of the time.
    concurrency
        Games at once. Default: one for each core, and more between bots that answer at once.
    save
        Write the games' records to this file, as JSON Lines.
    """
    with running_bots(), ExitStack() as stack:
        specs = _named_apart(parse_spec(first), parse_spec(second))
        with_human = any(spec.is_human for spec in specs.values())
        score = MatchScore(list(specs), None if sprt is None else _read_sprt(sprt))
        games = games or (1 if with_human else MOST_GAMES if sprt else 100)
        if move_time is None:
            move_time = _HUMAN_MOVE_TIME_MS if with_human else 1_000
        if with_human:
            concurrency = 1

        arena = stack.enter_context(local_arena("match", None if seed is None else _seeds(seed)))
        arena.create(players=2, games=games, move_time=move_time, bank=bank, rated=False)
        records = stack.enter_context(save.open("w", encoding="utf-8")) if save else None
        bots = {}
        for name, spec in specs.items():
            assignment = arena.enter(name, spec.version(), concurrency or cores())
            paced_for_ms = None if concurrency else move_time
            bots[name] = stack.enter_context(
                bot_process(spec, assignment, paced_for_ms=paced_for_ms)
            )

        # A progress bar would draw over the human's board.
        with nullcontext(None) if with_human else progress("Playing", games) as update:
            _count(arena.follow(games, bots), score, records, update)
        for name, bot in bots.items():
            if score.games == games and specs[name].kind is not Kind.GRPC:
                bot.wait(_SECONDS_FOR_LAST_NOTICES)

    if json:
        print_json(score.document())
        return
    for line in score_in_words(score):
        say(line)
    if save:
        note(f"The records are in {save}.")


def _count(
    games: Iterator[Game | None],
    score: MatchScore,
    records: TextIO | None,
    update: Callable[..., None] | None,
) -> None:
    next_update = 0.0
    for game in games:
        for counted in score.add(game) if game else ():
            if records:
                records.write(json_lines.dumps(record_json(counted)) + "\n")
        if score.is_decided:
            return
        if update and score.games and time.monotonic() > next_update:
            next_update = time.monotonic() + _SECONDS_BETWEEN_UPDATES
            update(score.games, score_in_brief(score))


def _named_apart(first: BotSpec, second: BotSpec) -> dict[str, BotSpec]:
    if first.is_human and second.is_human:
        raise UsageError("Only one side can be human: both hands would show in this terminal.")
    if folded(first.name) != folded(second.name):
        return {first.name: first, second.name: second}
    return {f"{first.name[:38]}-1": first, f"{second.name[:38]}-2": second}


def _read_sprt(bounds: str) -> Sprt:
    try:
        elo0, elo1 = map(float, bounds.split(","))
        return Sprt(elo0, elo1)
    except ValueError:
        raise UsageError(
            f"--sprt takes two Elo differences, the lower first, as in 0,20; not {bounds[:40]!r}."
        ) from None


def _seeds(seed: str) -> Callable[[int], bytes]:
    return lambda number: sha256(f"{seed}/{number}".encode(errors="backslashreplace")).digest()
