"""The list of bots, and one bot's profile."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.ladder import rating_in_words
from hanamikoji_cli.terminal.text import counted, local_time, safe


def bots_table(bots: Sequence[Document]) -> RenderableType:
    table = Grid("Bot", "Version", ">Registered", "")
    for bot in bots:
        banned = "banned" if bot["banned"] else ""
        table.add_row(bot["name"], bot["version"] or "", local_time(bot["create_time"]), banned)
    return table if bots else "No bot has registered yet."


def profile_page(bot: Document) -> RenderableType:
    name = safe(bot["name"]) + (" (banned)" if bot["banned"] else "")
    title = Text.assemble((name, "bold"), f", since {local_time(bot['create_time'])}")
    return Group(title, "", _versions(bot), "", _opponents(bot), "", _conduct(bot))


def _versions(bot: Document) -> RenderableType:
    table = Grid("Version", ">Since", ">W-L-D", "Rating (95% interval)")
    for version in bot["versions"]:
        rating = version["rating"]
        table.add_row(
            version["version"],
            local_time(version["create_time"]),
            "{wins}-{losses}-{draws}".format_map(rating) if rating else "0-0-0",
            rating_in_words(rating) if rating else "no rated games",
        )
    return table if bot["versions"] else "It has never connected."


def _opponents(bot: Document) -> RenderableType:
    table = Grid("Opponent", ">Wins", ">Losses", ">Draws", ">Score")
    for each in bot["opponents"]:
        wins, _, draws = counts = each["wins"], each["losses"], each["draws"]
        score = f"{(wins + draws / 2) / sum(counts):.0%}" if any(counts) else ""
        table.add_row(each["name"], *(f"{count:,}" for count in counts), score)
    return table if bot["opponents"] else "It has played no games."


def _conduct(bot: Document) -> str:
    causes = [f"{n:,} {cause.replace('_', ' ')}" for cause, n in bot["forfeits"].items() if n]
    time = f"{bot['time_used_ms'] / 1000:,.1f}s for {counted(bot['moves'], 'move')}"
    if bot["moves"]:
        time += f", {bot['time_used_ms'] / bot['moves']:,.1f}ms a move"
    return f"Forfeits: {', '.join(causes) or 'none'}\nTime used: {time}"
