"""`hanamikoji admin replace-token`, `ban`, `unban`, `void` and `log`."""

from itertools import islice
from typing import Annotated

from cyclopts import Parameter

from hanamikoji.v1 import admin_pb2 as pb
from hanamikoji_cli.commands.options import (
    BotFilter,
    BotName,
    JsonFlag,
    Limit,
    ServerOption,
    TournamentFilter,
)
from hanamikoji_cli.documents.values import local_time, utc_time
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.remote.calls import pages
from hanamikoji_cli.remote.tokens import admin_remote, update_saved_token
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.output import note, print_json, say, stdout
from hanamikoji_cli.terminal.text import counted

# A bot may have millions of games.
VOID_SECONDS = 600

Reason = Annotated[str, Parameter(metavar="TEXT", show_default=False, help="Why, for the log.")]


def replace_token(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Give a bot a new token, and print it. The old one stops working at once."""
    with admin_remote(server) as remote:
        token = remote.admin.ReplaceToken(pb.ReplaceTokenRequest(bot=name)).token
    if json:
        print_json({"name": name, "token": token})
    else:
        say(token)
        note(f"Give this to the author of {name}, to set as HANAMIKOJI_TOKEN.")
    update_saved_token(server, name, token)


def ban(
    name: BotName, /, *, reason: Reason = "", json: JsonFlag = False, server: ServerOption = None
) -> None:
    """Disconnect a bot, withdraw it from everything, and refuse its token."""
    with admin_remote(server) as remote:
        remote.admin.BanBot(pb.BanBotRequest(bot=name, reason=reason))
    if json:
        print_json({"name": name, "banned": True})
    else:
        say(f"Banned {name}. Its results stand unless you void them.")


def unban(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Lift a ban."""
    with admin_remote(server) as remote:
        remote.admin.UnbanBot(pb.UnbanBotRequest(bot=name))
    if json:
        print_json({"name": name, "banned": False})
    else:
        say(f"{name} may play again.")


def void(
    *game_ids: str,
    bot: BotFilter = "",
    tournament: TournamentFilter = "",
    reason: Reason = "",
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Strike games from the standings and the ladder. This cannot be undone.

    A game is made void if it meets every condition given. It is not played again.

    Parameters
    ----------
    game_ids
        Only these games.
    """
    if not (game_ids or bot or tournament):
        raise UsageError("say which games: give their ids, --bot NAME or --tournament NAME")
    request = pb.VoidGamesRequest(game_ids=game_ids, bot=bot, tournament=tournament, reason=reason)
    with admin_remote(server) as remote:
        voided = remote.admin.VoidGames(request, timeout=VOID_SECONDS).voided
    if json:
        print_json({"voided": voided})
    else:
        say(f"Made {counted(voided, 'game')} void.")


def log(*, limit: Limit | None = None, json: JsonFlag = False, server: ServerOption = None) -> None:
    """List what the admin has done, newest first."""
    with admin_remote(server) as remote:
        found = pages(remote.admin.ListAuditEntries, pb.ListAuditEntriesRequest(), limit)
        entries = list(islice((entry for page in found for entry in page.entries), limit))
    if json:
        rows = [
            {"time": utc_time(entry.time), "action": entry.action, "details": entry.details}
            for entry in entries
        ]
        print_json({"log": rows})
        return
    table = Grid(">Time", "Action", "Details")
    for entry in entries:
        table.add_row(local_time(entry.time), entry.action, entry.details)
    stdout.print(table if entries else "The admin has done nothing yet.")
