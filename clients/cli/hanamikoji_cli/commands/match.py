"""`hanamikoji match`."""

import secrets
import time
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.names import MAX_NAME, folded
from hanamikoji.ratings.sprt import Sprt
from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli.commands.options import Duration, Flag, JsonFlag
from hanamikoji_cli.commands.running_bots import (
    MOST_GAMES,
    BotArgument,
    Concurrency,
    Games,
    LoadTime,
    Rounds,
    Seed,
    check_clock,
    note_details,
    running_bots,
)
from hanamikoji_cli.documents.match import MatchScore
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.runner.build import built
from hanamikoji_cli.runner.children import cores
from hanamikoji_cli.runner.match.at_tables import play_at_tables
from hanamikoji_cli.runner.match.record_file import RecordFile
from hanamikoji_cli.runner.match.settings import TOURNAMENT, Fault, MatchEvent, MatchSettings
from hanamikoji_cli.runner.signals import signals_held_back
from hanamikoji_cli.runner.spec import BotSpec, Kind, parse_spec
from hanamikoji_cli.runner.tables.game import Conditions
from hanamikoji_cli.terminal.match import score_in_brief, score_in_words
from hanamikoji_cli.terminal.output import note, print_json, progress, say
from hanamikoji_cli.text import counted
from hanamikoji_client.errors import BotError, faults_of

_HUMAN_MOVE_TIME_MS = 600_000
_SECONDS_BETWEEN_UPDATES = 0.25
_MOST_FAULTS_SHOWN = 10


def match(
    first: BotArgument,
    second: BotArgument,
    /,
    *,
    games: Games | None = None,
    move_time: Duration | None = None,
    bank: Duration = 10_000,
    seed: Seed = None,
    sprt: Annotated[str | None, Parameter(metavar="ELO0,ELO1", allow_leading_hyphen=True)] = None,
    paired: Flag = False,
    recover: Flag = False,
    max_rounds: Rounds = DEFAULT_MAX_ROUNDS,
    concurrency: Concurrency | None = None,
    load_time: LoadTime = None,
    save: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    json: JsonFlag = False,
) -> None:
    """Compare two bots on this machine.

    Seats alternate. The Elo difference is the first bot's lead over the second. However the match
    ends, by a crash or Ctrl-C too, it gives the score so far.

    Parameters
    ----------
    games
        How many. Default: 100; with --sprt, up to 100,000; with human, 1.
    move_time
        Free time for each decision. Default: 1s; with human, 10m.
    bank
        Time for a whole game that overruns draw on.
    seed
        Any text. The same seed gives the same deals again, and the same chances to house bots.
    sprt
        Stop as soon as the first bot is shown to lead by at most ELO0 (fail) or by at least
        ELO1 (pass), such as 0,20. Each verdict is wrong at most 5% of the time.
    paired
        Play each deal from both seats, which takes out much of the luck. Not for a bot that
        remembers deals.
    recover
        Count a crash or a hang as a lost game, restart the bot and go on.
    max_rounds
        The most rounds that one game may have.
    concurrency
        The most games at once. Default and limit: one for each core. With a `grpc:` bot, the
        default is 1.
    save
        Write the games' records to this file, as JSON Lines.
    """
    with running_bots():
        bots = _named_apart(parse_spec(first), parse_spec(second))
        with_human = any(spec.is_human for spec in bots)
        games = games or (1 + paired if with_human else MOST_GAMES if sprt else 100)
        if paired and games % 2:
            raise UsageError(
                f"--paired plays each deal twice: give an even --games, as {games + 1}"
            )
        if move_time is None:
            move_time = _HUMAN_MOVE_TIME_MS if with_human else 1_000
        check_clock(move_time, bank)
        test = None if sprt is None else _read_sprt(sprt, paired)
        score = MatchScore([spec.name for spec in bots], paired, test)
        records = RecordFile(save)
        settings = MatchSettings(
            bots=(_made_ready(bots[0], seed), _made_ready(bots[1], seed)),
            games=games,
            games_at_once=min(_games_at_once(bots, concurrency), games),
            conditions=Conditions(TOURNAMENT, move_time, bank, max_rounds),
            seed=secrets.token_hex() if seed is None else seed,
            paired=paired,
            recover=recover,
            load_seconds=load_time,
        )
        failure = None
        try:
            with closing(records), closing(_events(settings)) as events:
                _count(events, settings, score, records)
        except BotError as fault:
            failure = fault
            raise
        finally:
            _print_score(score, failure, json)
            if records.count and not json:
                note(f"The records are in {save}.")


def _made_ready(spec: BotSpec, seed: str | None) -> BotSpec:
    """No other bot is given the seed, from which it could work out the hidden cards."""
    return spec._replace(seed=seed) if spec.kind is Kind.HOUSE else built(spec)


def _games_at_once(bots: tuple[BotSpec, BotSpec], asked: int | None) -> int:
    if any(spec.is_human for spec in bots):
        return 1
    # A grpc: bot is one process, in which games might wait behind each other on the clock.
    usual = 1 if any(spec.kind is Kind.GRPC for spec in bots) else cores()
    if all(spec.kind is Kind.GRPC for spec in bots):
        return asked or usual
    if asked and asked > cores():
        note(f"Playing {counted(cores(), 'game')} at once, since a bot that thinks needs a core.")
    return min(asked or usual, cores())


def _events(settings: MatchSettings) -> Generator[MatchEvent | None, None, None]:
    if all(spec.kind is not Kind.GRPC for spec in settings.bots):
        return play_at_tables(settings)
    from hanamikoji_cli.runner.match.on_a_server import play_on_a_server  # Slow to import.

    return play_on_a_server(settings)


def _count(
    events: Iterator[MatchEvent | None],
    settings: MatchSettings,
    score: MatchScore,
    records: RecordFile,
) -> None:
    """However this ends, each game that has a result is in the score and in the records."""
    # A progress bar would draw over the human's board.
    with_human = any(spec.is_human for spec in settings.bots)
    bar = nullcontext(None) if with_human else progress("Playing", settings.games)
    shown: set[str] = set()
    next_update = 0.0
    first = next(events)  # Starting the bots may be slow, and may be interrupted at any point.
    with bar as update, signals_held_back() as signals:
        try:
            for event in chain([first], events):
                if isinstance(event, Game):
                    records.write(score.add(event))
                elif event:
                    _raise_or_show(event, settings.recover, shown)
                if score.is_decided or signals:
                    break
                if update and score.games and time.monotonic() > next_update:
                    next_update = time.monotonic() + _SECONDS_BETWEEN_UPDATES
                    update(score.games, score_in_brief(score))
        finally:
            records.write(score.add_held_back())


def _raise_or_show(fault: Fault, recover: bool, shown: set[str]) -> None:
    if not recover:
        with faults_of(fault.bot):
            raise fault.error
    line = f"Restarting {fault.bot}, because {fault.error}"
    if line not in shown and len(shown) < _MOST_FAULTS_SHOWN:
        shown.add(line)
        note_details(fault.error)
        note(line)


def _print_score(score: MatchScore, failure: BotError | None, json: bool) -> None:
    if json:
        failed = {"failure": str(failure), "details": failure.details} if failure else {}
        print_json(score.document() | failed)
    elif score.games:
        for line in score_in_words(score):
            say(line)
    elif not failure:
        note("No game had ended yet.")


def _named_apart(first: BotSpec, second: BotSpec) -> tuple[BotSpec, BotSpec]:
    if first.is_human and second.is_human:
        raise UsageError("Only one side can be human: both hands would show in this terminal.")
    if folded(first.name) != folded(second.name):
        return first, second
    stem = first.name[: MAX_NAME - 2]
    return first._replace(name=f"{stem}-1"), second._replace(name=f"{stem}-2")


def _read_sprt(bounds: str, paired: bool) -> Sprt:
    try:
        elo0, elo1 = map(float, bounds.split(","))
        return Sprt.over_pairs(elo0, elo1) if paired else Sprt(elo0, elo1)
    except ValueError:
        raise UsageError(
            f"--sprt takes two Elo differences, the lower first, as in 0,20; not {bounds[:40]!r}."
        ) from None
