"""`hanamikoji bot ...`."""

from hanamikoji.v1 import bots_pb2 as pb
from hanamikoji_cli.commands.options import BotName, JsonFlag, ServerOption
from hanamikoji_cli.documents.bots import bot_document, profile_document
from hanamikoji_cli.remote.calls import Remote, listed
from hanamikoji_cli.remote.tokens import remote_for_bot
from hanamikoji_cli.terminal.bots import bots_table, profile_page
from hanamikoji_cli.terminal.output import confirm, print_result


def list_bots(*, json: JsonFlag = False, server: ServerOption = None) -> None:
    """List the bots in the order in which they registered."""
    with Remote(server) as remote:
        bots = list(map(bot_document, listed(remote.bots.ListBots, pb.ListBotsRequest(), "bots")))
    print_result(json, {"bots": bots}, lambda: bots_table(bots))


def show(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Show whether a bot is online, its recent placings and forfeits, and its results."""
    with Remote(server) as remote:
        profile = profile_document(remote.bots.GetBot(pb.GetBotRequest(name=name)))
    print_result(json, profile, lambda: profile_page(profile))


def retire(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Take a bot off the ladder, and withdraw it from its tournaments. Its results stand."""
    _update(pb.UpdateBotRequest(bot=name, retired=True), "is retired", json, server)


def unretire(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Bring a retired bot back, with its rating. It stays withdrawn from its tournaments."""
    _update(pb.UpdateBotRequest(bot=name, retired=False), "may play again", json, server)


def accept_challenges(
    name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None
) -> None:
    """Let other bots challenge it. It then plays them whenever it is connected."""
    request = pb.UpdateBotRequest(bot=name, accepts_challenges=True)
    _update(request, "accepts challenges", json, server)


def refuse_challenges(
    name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None
) -> None:
    """Let no more bots challenge it."""
    request = pb.UpdateBotRequest(bot=name, accepts_challenges=False)
    _update(request, "refuses challenges", json, server)


def _update(request: pb.UpdateBotRequest, outcome: str, json: bool, server: str | None) -> None:
    with remote_for_bot(server, request.bot) as remote:
        bot = bot_document(remote.bots.UpdateBot(request).bot)
    confirm(json, bot, f"{bot['name']} {outcome}.")
