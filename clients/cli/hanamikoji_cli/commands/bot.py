"""`hanamikoji bot list` and `show`."""

from typing import Any

from rich.console import RenderableType
from rich.text import Text

from hanamikoji.v1 import bots_pb2 as pb
from hanamikoji_cli.commands.options import BotName, JsonFlag, ServerOption
from hanamikoji_cli.documents.values import local_time, utc_time
from hanamikoji_cli.remote.calls import Remote, pages
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.ladder import rating_in_words, rating_json
from hanamikoji_cli.terminal.output import print_json, safe, stdout
from hanamikoji_cli.terminal.text import counted

FORFEITS = ("timeout", "illegal_action", "resigned", "abandoned", "no_show")


def list_bots(*, json: JsonFlag = False, server: ServerOption = None) -> None:
    """List the bots in the order in which they registered."""
    with Remote(server) as remote:
        found = pages(remote.bots.ListBots, pb.ListBotsRequest())
        bots = [bot for page in found for bot in page.bots]
    if json:
        print_json({"bots": [_bot_json(bot) for bot in bots]})
        return
    table = Grid("Bot", "Version", ">Registered", "")
    for bot in bots:
        banned = "banned" if bot.banned else ""
        table.add_row(bot.name, bot.version, local_time(bot.create_time), banned)
    stdout.print(table if bots else "No bot has registered yet.")


def show(name: BotName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Show a bot's versions, its results against each opponent, its forfeits and its time."""
    with Remote(server) as remote:
        profile = remote.bots.GetBot(pb.GetBotRequest(name=name))
    if json:
        print_json(_profile_json(profile))
        return
    bot = profile.bot
    title = f"{bot.name}{' (banned)' if bot.banned else ''}"
    stdout.print(Text.assemble((safe(title), "bold"), f", since {local_time(bot.create_time)}"))
    for part in (_versions(profile), _opponents(profile), _conduct(profile)):
        stdout.print()
        stdout.print(part)


def _bot_json(bot: pb.Bot) -> dict[str, Any]:
    return {
        "name": bot.name,
        "version": bot.version or None,
        "banned": bot.banned,
        "create_time": utc_time(bot.create_time),
    }


def _forfeits(profile: pb.GetBotResponse) -> dict[str, int]:
    return {cause: getattr(profile.forfeits, cause) for cause in FORFEITS}


def _profile_json(profile: pb.GetBotResponse) -> dict[str, Any]:
    return _bot_json(profile.bot) | {
        "versions": [
            {
                "version": version.version,
                "create_time": utc_time(version.create_time),
                "rating": rating_json(version.rating) if version.HasField("rating") else None,
            }
            for version in profile.versions
        ],
        "opponents": [
            {"name": each.opponent, "wins": each.wins, "losses": each.losses, "draws": each.draws}
            for each in profile.opponents
        ],
        "forfeits": _forfeits(profile),
        "moves": profile.moves,
        "time_used_ms": profile.time_used_ms,
    }


def _versions(profile: pb.GetBotResponse) -> RenderableType:
    table = Grid("Version", ">Since", ">W-L-D", "Rating (95% interval)")
    for version in profile.versions:
        rating = version.rating
        table.add_row(
            version.version,
            local_time(version.create_time),
            f"{rating.wins}-{rating.losses}-{rating.draws}",
            rating_in_words(rating) if version.HasField("rating") else "no rated games",
        )
    return table if profile.versions else "It has never connected."


def _opponents(profile: pb.GetBotResponse) -> RenderableType:
    table = Grid("Opponent", ">Wins", ">Losses", ">Draws", ">Score")
    for each in profile.opponents:
        games = each.wins + each.losses + each.draws
        score = f"{(each.wins + each.draws / 2) / games:.0%}" if games else ""
        counts = (f"{count:,}" for count in (each.wins, each.losses, each.draws))
        table.add_row(each.opponent, *counts, score)
    return table if profile.opponents else "It has played no games."


def _conduct(profile: pb.GetBotResponse) -> str:
    causes = [f"{n:,} {cause.replace('_', ' ')}" for cause, n in _forfeits(profile).items() if n]
    time = f"{profile.time_used_ms / 1000:,.1f}s for {counted(profile.moves, 'move')}"
    if profile.moves:
        time += f", {profile.time_used_ms / profile.moves:,.1f}ms a move"
    return f"Forfeits: {', '.join(causes) or 'none'}\nTime used: {time}"
