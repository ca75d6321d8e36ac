"""`hanamikoji season list` and `start`."""

from hanamikoji.v1.admin_pb2 import StartSeasonRequest
from hanamikoji_cli.commands.options import JsonFlag, ServerOption
from hanamikoji_cli.remote.calls import Remote
from hanamikoji_cli.remote.lists import seasons_of
from hanamikoji_cli.remote.tokens import admin_remote
from hanamikoji_cli.terminal.ladder import seasons_table
from hanamikoji_cli.terminal.output import confirm, print_result
from hanamikoji_cli.text import shell_word


def list_seasons(*, json: JsonFlag = False, server: ServerOption = None) -> None:
    """List the seasons, oldest first. `ladder --season NAME` shows one."""
    with Remote(server) as remote:
        seasons = seasons_of(remote)
    print_result(json, {"seasons": seasons}, lambda: seasons_table(seasons))


def start(name: str, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """End the season, and start a ladder with no games. This cannot be undone.

    Parameters
    ----------
    name
        The new season's name, such as "Spring 2030".
    """
    with admin_remote(server) as remote:
        remote.admin.StartSeason(StartSeasonRequest(name=name))
        *past, present = seasons_of(remote)
    last = (
        f" For the last: hanamikoji ladder --season {shell_word(past[-1]['name'])}" if past else ""
    )
    confirm(json, present, f"The season is now {present['name']}.{last}")
