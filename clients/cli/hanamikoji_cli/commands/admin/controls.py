"""`hanamikoji admin replace-token`, `ban`, `unban`, `void` and `log`."""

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
from hanamikoji_cli.documents.values import Document, utc_time
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.remote.calls import listed
from hanamikoji_cli.remote.tokens import admin_remote, update_saved_token
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.output import confirm, note, print_result
from hanamikoji_cli.terminal.text import counted, local_time

# A bot may have millions of games.
VOID_SECONDS = 600

Reason = Annotated[str, Parameter(metavar="TEXT", show_default=False, help="Why, for the log.")]


def replace_token(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Give a bot a new token, and print it. The old one stops working at once."""
    with admin_remote(server) as remote:
        token = remote.admin.ReplaceToken(pb.ReplaceTokenRequest(bot=name)).token
    confirm(json, {"name": name, "token": token}, token)
    if not json:
        note(f"Give this to the author of {name}, to set as HANAMIKOJI_TOKEN.")
    update_saved_token(server, name, token)


def ban(
    name: BotName, /, *, reason: Reason = "", json: JsonFlag = False, server: ServerOption = None
) -> None:
    """Disconnect a bot, withdraw it from everything, and refuse its token."""
    with admin_remote(server) as remote:
        remote.admin.BanBot(pb.BanBotRequest(bot=name, reason=reason))
    confirm(
        json,
        {"name": name, "banned": True},
        f"Banned {name}. Its results stand unless you void them.",
    )


def unban(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Lift a ban."""
    with admin_remote(server) as remote:
        remote.admin.UnbanBot(pb.UnbanBotRequest(bot=name))
    confirm(json, {"name": name, "banned": False}, f"{name} may play again.")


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
    confirm(json, {"voided": voided}, f"Made {counted(voided, 'game')} void.")


def log(*, limit: Limit | None = None, json: JsonFlag = False, server: ServerOption = None) -> None:
    """List what the admin has done, newest first."""
    with admin_remote(server) as remote:
        request = pb.ListAuditEntriesRequest()
        entries = [
            {"time": utc_time(entry.time), "action": entry.action, "details": entry.details}
            for entry in listed(remote.admin.ListAuditEntries, request, "entries", limit)
        ]
    print_result(json, {"log": entries}, lambda: _log_table(entries))


def _log_table(entries: list[Document]) -> Grid | str:
    table = Grid(">Time", "Action", "Details")
    for entry in entries:
        table.add_row(local_time(entry["time"]), entry["action"], entry["details"])
    return table if entries else "The admin has done nothing yet."
