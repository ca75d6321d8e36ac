"""`hanamikoji bot list` and `show`."""

from hanamikoji.v1 import bots_pb2 as pb
from hanamikoji_cli.commands.options import BotName, JsonFlag, ServerOption
from hanamikoji_cli.documents.bots import bot_document, profile_document
from hanamikoji_cli.remote.calls import Remote, listed
from hanamikoji_cli.terminal.bots import bots_table, profile_page
from hanamikoji_cli.terminal.output import print_result


def list_bots(*, json: JsonFlag = False, server: ServerOption = None) -> None:
    """List the bots in the order in which they registered."""
    with Remote(server) as remote:
        bots = list(map(bot_document, listed(remote.bots.ListBots, pb.ListBotsRequest(), "bots")))
    print_result(json, {"bots": bots}, lambda: bots_table(bots))


def show(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Show a bot's versions, its results against each opponent, its forfeits and its time."""
    with Remote(server) as remote:
        profile = profile_document(remote.bots.GetBot(pb.GetBotRequest(name=name)))
    print_result(json, profile, lambda: profile_page(profile))
