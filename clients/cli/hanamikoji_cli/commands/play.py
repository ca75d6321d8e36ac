"""`hanamikoji play`."""

import time
from collections import Counter
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from hanamikoji.game.view import Side
from hanamikoji.v1 import tournaments_pb2
from hanamikoji_cli.commands.options import ServerOption
from hanamikoji_cli.commands.running_bots import BotArgument, Concurrency, running_bots
from hanamikoji_cli.documents.tournaments import is_over, tournament_document
from hanamikoji_cli.remote.calls import Remote, Unreachable, server_addresses
from hanamikoji_cli.remote.tokens import token_for
from hanamikoji_cli.runner.bot_process import bot_process
from hanamikoji_cli.runner.loading import load_bot
from hanamikoji_cli.runner.spec import BotSpec, Kind, parse_spec
from hanamikoji_cli.terminal.output import note, say
from hanamikoji_cli.terminal.text import counted
from hanamikoji_client.assignment import Assignment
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
    server: ServerOption = None,
) -> None:
    """Connect a bot to a server, registering it on first use.

    It reconnects by itself, and carries on after a restart of the server.

    Parameters
    ----------
    name
        The name to play under. Default: that of its file. `HANAMIKOJI_TOKEN` overrides both.
    bot_version
        Each version is rated on its own. Default: for a Python file, a hash of its contents.
    tournament
        Enter it, play it, and exit when it is over. Without it, play ladder games until Ctrl-C.
    concurrency
        How many games to play at once. Default: 1.
    invite
        The invitation code that the organiser gave you.
    """
    with running_bots():
        spec = parse_spec(bot)
        server_addresses(server)  # Refuses a malformed address as wrong usage.
        given = Assignment.from_environment(server, None, tournament, bot_version, concurrency)
        given = given._replace(version=given.version or spec.version())
        if spec.kind is Kind.GRPC:
            _run_program(spec, _with_token(given, name or spec.name, invite))
            return
        # Loaded first, so that a bot that cannot run does not use up a name or an invitation.
        with load_bot(spec, given.concurrency) as player:
            # If we have had to look the token up, the server has answered, so keep waiting for it.
            link = _with_token(given, name or spec.name, invite).link(patient=not given.token)
            tally = _Tally()
            try:
                play_on(link, player, given.tournaments, given.concurrency, tally.add)
            except KeyboardInterrupt:
                note(f"Stopped after {tally}")  # Ctrl-C is the normal end of ladder play.
                raise
        say(f"Played {tally}")


def _with_token(assignment: Assignment, name: str, invite: str | None) -> Assignment:
    return assignment._replace(token=assignment.token or token_for(assignment.server, name, invite))


class _Tally:
    """The results so far. They are told after each game, but at most every few seconds."""

    def __init__(self) -> None:
        self._winners: Counter[Side | None] = Counter()
        self._next_note = 0.0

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
    with Remote(assignment.server, assignment.token, patient=True) as remote:
        remote.connect()
        name = assignment.tournament
        if name:
            remote.tournaments.EnterTournament(
                tournaments_pb2.EnterTournamentRequest(tournament=name)
            )
        with bot_process(spec, assignment) as program:
            while True:
                exit_code = program.wait(_POLL_SECONDS)
                if name and _has_ended(remote, name):
                    program.wait(_POLL_SECONDS)
                    note(f"Tournament {name} is over.")
                    return
                if exit_code == 0 and not name:
                    return
                if exit_code is not None:
                    raise program.fault()


def _has_ended(remote: Remote, tournament: str) -> bool:
    with suppress(Unreachable):  # The program reconnects by itself.
        request = tournaments_pb2.GetTournamentRequest(tournament=tournament)
        return is_over(tournament_document(remote.tournaments.GetTournament(request).tournament))
    return False
