"""`hanamikoji tournament enter`, `withdraw`, `start`, `pause`, `resume` and `cancel`."""

import os
from typing import Annotated

from cyclopts import Parameter

from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji_cli.commands.options import JsonFlag, ServerOption, TournamentName
from hanamikoji_cli.documents.tournaments import tournament_document
from hanamikoji_cli.errors import Failure, UsageError
from hanamikoji_cli.remote.calls import Remote
from hanamikoji_cli.remote.tokens import admin_remote, admin_token, saved_token
from hanamikoji_cli.terminal.output import confirm
from hanamikoji_cli.terminal.tournaments import headline

BotOption = Annotated[
    str | None,
    Parameter(
        name=("--name", "--bot"),
        metavar="BOT",
        help="The bot: one whose token is saved here, or any if you are the admin. "
        "Default: the bot whose token is in `HANAMIKOJI_TOKEN`.",
    ),
]


def enter(
    tournament: TournamentName,
    /,
    *,
    bot: BotOption = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Enter a bot. `hanamikoji play BOT --tournament NAME` does this by itself."""
    request = pb.EnterTournamentRequest(tournament=tournament, bot=bot or "")
    with _acting_for(bot, server) as remote:
        _confirm(remote.tournaments.EnterTournament(request).tournament, json)


def withdraw(
    tournament: TournamentName,
    /,
    *,
    bot: BotOption = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Withdraw a bot. After the start it keeps its results, and loses its scheduled games."""
    request = pb.WithdrawFromTournamentRequest(tournament=tournament, bot=bot or "")
    with _acting_for(bot, server) as remote:
        _confirm(remote.tournaments.WithdrawFromTournament(request).tournament, json)


def start(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Close the entries and start play."""
    request = pb.StartTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        _confirm(remote.tournaments.StartTournament(request).tournament, json)


def pause(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Stop dealing new games. Those in play are finished."""
    request = pb.PauseTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        _confirm(remote.tournaments.PauseTournament(request).tournament, json)


def resume(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Go on after a pause."""
    request = pb.ResumeTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        _confirm(remote.tournaments.ResumeTournament(request).tournament, json)


def cancel(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """End a tournament early, for good. Games in play are dropped; results stand."""
    request = pb.CancelTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        _confirm(remote.tournaments.CancelTournament(request).tournament, json)


def _confirm(changed: pb.Tournament, json: bool) -> None:
    tournament = tournament_document(changed)
    confirm(json, tournament, headline(tournament))


def _acting_for(bot: str | None, server: str | None) -> Remote:
    own_token = os.environ.get("HANAMIKOJI_TOKEN", "").strip()
    if not bot:
        if not own_token:
            raise UsageError("say which bot: add --name BOT, or set HANAMIKOJI_TOKEN")
        return Remote(server, own_token)
    # A token in the environment comes before a saved one, and the admin's before the bot's.
    given = os.environ.get("HANAMIKOJI_ADMIN_TOKEN", "").strip() or own_token
    token = given or admin_token(server) or saved_token(server, bot)
    if not token:
        raise Failure(
            f"there is no token here for '{bot}': set HANAMIKOJI_TOKEN to its token, "
            "or HANAMIKOJI_ADMIN_TOKEN if you are the organiser"
        )
    return Remote(server, token)
