"""`hanamikoji play`."""

import logging
import time
from collections import Counter
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from hanamikoji.game.view import Side
from hanamikoji.v1 import tournaments_pb2
from hanamikoji_cli.commands.options import ServerOption
from hanamikoji_cli.commands.running_bots import (
    BotArgument,
    Concurrency,
    LoadTime,
    note_details,
    running_bots,
)
from hanamikoji_cli.documents.tournaments import is_over, tournament_document
from hanamikoji_cli.errors import Failure, UsageError
from hanamikoji_cli.remote.calls import Remote, Unreachable, server_addresses
from hanamikoji_cli.remote.tokens import token_for
from hanamikoji_cli.runner.build import built
from hanamikoji_cli.runner.copies.copy import Copy, HangError
from hanamikoji_cli.runner.grpc_program import GrpcProgram, grpc_program
from hanamikoji_cli.runner.online import loaded_bot
from hanamikoji_cli.runner.spec import BotSpec, Kind, parse_spec
from hanamikoji_cli.runner.versions import version_of
from hanamikoji_cli.terminal.output import note, say
from hanamikoji_cli.text import counted
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import BotError, ReplacedError
from hanamikoji_client.notices import GameOver
from hanamikoji_client.stream.player import play_on

_POLL_SECONDS = 1.0
_SECONDS_BETWEEN_NOTES = 5.0


def play(
    bot: BotArgument,
    /,
    *,
    name: Annotated[str | None, Parameter(metavar="NAME")] = None,
    bot_version: Annotated[str | None, Parameter(metavar="LABEL")] = None,
    tournament: Annotated[str | None, Parameter(metavar="NAME")] = None,
    concurrency: Concurrency | None = None,
    invite: Annotated[str | None, Parameter(metavar="CODE", allow_leading_hyphen=True)] = None,
    load_time: LoadTime = None,
    server: ServerOption = None,
) -> None:
    """Connect a bot to a server, registering it on first use.

    It reconnects by itself, and carries on after a restart of the server. Ctrl-C finishes the
    games in play, and a second Ctrl-C resigns them.

    Parameters
    ----------
    name
        The name to play under. Default: the BOT's own. `HANAMIKOJI_TOKEN` overrides both.
    bot_version
        Each version is rated on its own. Default: for a Python file or a folder, a hash of its
        files.
    tournament
        Enter it, play it, and exit when it is over. Without it, play ladder games until Ctrl-C.
    concurrency
        How many games to play at once. Default: 1.
    invite
        The invitation code that the organiser gave you.
    """
    with running_bots(logging.INFO, keep_bot_token=True):
        spec = parse_spec(bot)
        server = ",".join(map(str, server_addresses(server)))
        given = Assignment.from_environment(server, None, tournament, bot_version, concurrency)
        if spec.is_human and given.concurrency > 1:
            raise UsageError("human plays one game at a time: leave out --concurrency")
        spec = built(spec._replace(name=name or spec.name))
        if spec.kind is Kind.GRPC:
            given = given._replace(version=given.version or version_of(spec))
            _run_program(spec, _with_token(given, spec.name, invite))
        else:
            _run_copies(spec, given, invite, load_time)


def _run_copies(
    spec: BotSpec, given: Assignment, invite: str | None, load_seconds: float | None
) -> None:
    # Loaded first, so that a bot that cannot run does not use up a name or an invitation.
    with loaded_bot(spec, given.concurrency, load_seconds, _restart_after_a_hang) as loaded:
        given = given._replace(version=given.version or version_of(spec, loaded.files))
        # If we have had to look the token up, the server has answered, so keep waiting for it.
        link = _with_token(given, spec.name, invite).link(patient=not given.token)
        tally = _Tally()
        try:
            play_on(link, loaded.bot, given.tournaments, given.concurrency, tally.add)
        except ReplacedError as error:
            fix = "a token of its own" if given.token else "a name of its own with --name NAME"
            raise Failure(f"{error}: to run two bots at once, give each {fix}") from None
        except BaseException as error:
            if tally.games or isinstance(error, KeyboardInterrupt):
                note(f"Stopped after {tally}")
            raise
    say(f"Played {tally}")


def _restart_after_a_hang(copy: Copy, fault: BotError) -> bool:
    """One long thought should cost one game, but a bot that never answers would lose them all."""
    if not (isinstance(fault, HangError) and copy.has_answered):
        return False
    note_details(fault)
    note(f"Restarting, because {fault}.")
    return True


def _with_token(assignment: Assignment, name: str, invite: str | None) -> Assignment:
    return assignment._replace(token=assignment.token or token_for(assignment.server, name, invite))


class _Tally:
    """The results so far. They are told after each game, but at most every few seconds."""

    def __init__(self) -> None:
        self._winners: Counter[Side | None] = Counter()
        self._next_note = 0.0

    @property
    def games(self) -> int:
        return self._winners.total()

    def add(self, result: GameOver) -> None:
        self._winners[result.winner] += 1
        if time.monotonic() > self._next_note:
            self._next_note = time.monotonic() + _SECONDS_BETWEEN_NOTES
            note(f"So far {self}")

    def __str__(self) -> str:
        won, lost, drawn = (self._winners[side] for side in Side)
        return f"{counted(won + lost + drawn, 'game')}: won {won:,}, lost {lost:,}, drew {drawn:,}."


def _run_program(spec: BotSpec, assignment: Assignment) -> None:
    """Enters the tournament for the program and stops it at the end, in case it does neither."""
    from hanamikoji_cli.runner.relay import relayed  # Slow to import.

    with Remote(assignment.server, assignment.token, patient=True) as remote:
        remote.connect()
        name = assignment.tournament
        if name:
            remote.tournaments.EnterTournament(
                tournaments_pb2.EnterTournamentRequest(tournament=name)
            )
        with relayed(assignment) as local, grpc_program(spec, local) as program:
            try:
                _follow(program, remote, name)
            except KeyboardInterrupt:
                _let_it_leave(program)
                raise


def _follow(program: GrpcProgram, remote: Remote, tournament: str) -> None:
    while True:
        has_ended = program.has_ended(within=_POLL_SECONDS)
        if tournament and _has_ended(remote, tournament):
            program.has_ended(within=_POLL_SECONDS)
            note(f"Tournament {tournament} is over.")
            return
        if has_ended and (tournament or program.exit_code):
            raise program.fault()
        if has_ended:
            return


def _let_it_leave(program: GrpcProgram) -> None:
    """Passes on Ctrl-C. A starter finishes its games after the first, and resigns at the second."""
    try:
        program.interrupt()
        while not program.has_ended(within=_POLL_SECONDS):
            pass
    except KeyboardInterrupt:
        program.interrupt()
        program.has_ended(within=2 * _POLL_SECONDS)


def _has_ended(remote: Remote, tournament: str) -> bool:
    with suppress(Unreachable):  # The program reconnects by itself.
        request = tournaments_pb2.GetTournamentRequest(tournament=tournament)
        return is_over(tournament_document(remote.tournaments.GetTournament(request).tournament))
    return False
