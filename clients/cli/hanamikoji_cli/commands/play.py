"""`hanamikoji play`."""

import logging
import time
from collections import Counter
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from hanamikoji.game.view import Side
from hanamikoji.phrases import counted
from hanamikoji.v1 import tournaments_pb2
from hanamikoji_cli.commands.options import ServerOption
from hanamikoji_cli.commands.running_bots import (
    BotArgument,
    Concurrency,
    LoadTime,
    running_bots,
)
from hanamikoji_cli.documents.tournaments import is_over, tournament_document
from hanamikoji_cli.errors import Failure, UsageError
from hanamikoji_cli.remote.calls import Remote, Unreachable, server_addresses
from hanamikoji_cli.remote.tokens import token_for
from hanamikoji_cli.terminal.output import note, say
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import ReplacedError
from hanamikoji_client.notices import GameOver
from hanamikoji_client.stream.player import play_on
from hanamikoji_runner.build import built
from hanamikoji_runner.online import MOST_PLAYERS, player_pool, start_connecting
from hanamikoji_runner.players.player import LOAD_SECONDS
from hanamikoji_runner.processes.children import (
    Children,
    fault_of_exit,
    has_exited,
    interrupt,
)
from hanamikoji_runner.processes.process_groups import Process
from hanamikoji_runner.program import Kind, Program, parse_program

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
    load_time: LoadTime = LOAD_SECONDS,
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
        Each version is rated on its own. Default: a hash of its files.
    tournament
        Enter it, play it, and exit when it is over. Without it, play ladder games until Ctrl-C.
    concurrency
        How many games to play at once. Default: 1.
    invite
        The invitation code that the organiser gave you.
    """
    with running_bots(logging.INFO, keep_bot_token=True):
        program = parse_program(bot)
        server = ",".join(map(str, server_addresses(server)))
        given = Assignment.from_environment(server, None, tournament, bot_version, concurrency)
        if program.is_human and given.concurrency > 1:
            raise UsageError("human plays one game at a time: leave out --concurrency")
        program = built(program._replace(name=name or program.name))
        if program.kind is Kind.GRPC:
            given = given._replace(version=given.version or program.version)
            _let_it_connect(program, _with_token(given, program.name, invite))
        else:
            _connect_for_it(program, given, invite, load_time)


def _connect_for_it(
    program: Program, given: Assignment, invite: str | None, load_seconds: float
) -> None:
    if given.concurrency > MOST_PLAYERS:
        note(f"Playing {MOST_PLAYERS} games at once, since each needs a process.")
        given = given._replace(concurrency=MOST_PLAYERS)
    # Started first, so that a bot that cannot run does not use up a name or an invitation.
    with player_pool(program, given.concurrency, load_seconds) as players:
        given = given._replace(version=given.version or players.version)
        # If we have had to look the token up, the server has answered, so keep waiting for it.
        link = _with_token(given, program.name, invite).link(patient=not given.token)
        tally = _Tally()
        try:
            play_on(link, players, given.tournaments, given.concurrency, tally.add)
        except ReplacedError as error:
            fix = "a token of its own" if given.token else "a name of its own with --name NAME"
            raise Failure(f"{error}: to run two bots at once, give each {fix}") from None
        except BaseException as error:
            if tally.games or isinstance(error, KeyboardInterrupt):
                note(f"Stopped after {tally}")
            raise
    say(f"Played {tally}")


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


def _let_it_connect(program: Program, assignment: Assignment) -> None:
    """Enters the tournament for the program and stops it at the end, in case it does neither."""
    from hanamikoji_runner.tls_tunnel import tunnelled  # Slow to import.

    with Remote(assignment.server, assignment.token, patient=True) as remote:
        remote.connect()
        if name := assignment.tournament:
            request = tournaments_pb2.EnterTournamentRequest(tournament=name)
            remote.tournaments.EnterTournament(request)
        with tunnelled(assignment) as local, Children() as children:
            process = start_connecting(children, program, local)
            try:
                _follow(process, remote, name)
            except KeyboardInterrupt:
                _let_it_leave(process)
                raise


def _follow(process: Process, remote: Remote, tournament: str) -> None:
    while True:
        has_ended = has_exited(process, within=_POLL_SECONDS)
        if tournament and _has_ended(remote, tournament):
            has_exited(process, within=_POLL_SECONDS)
            note(f"Tournament {tournament} is over.")
            return
        if has_ended and (tournament or process.returncode):
            raise fault_of_exit(process)
        if has_ended:
            return


def _let_it_leave(process: Process) -> None:
    """Passes on Ctrl-C. A starter finishes its games after the first, and resigns at the second."""
    try:
        interrupt(process)
        while not has_exited(process, within=_POLL_SECONDS):
            pass
    except KeyboardInterrupt:
        interrupt(process)
        has_exited(process, within=2 * _POLL_SECONDS)


def _has_ended(remote: Remote, tournament: str) -> bool:
    with suppress(Unreachable):  # The program reconnects by itself.
        request = tournaments_pb2.GetTournamentRequest(tournament=tournament)
        return is_over(tournament_document(remote.tournaments.GetTournament(request).tournament))
    return False
