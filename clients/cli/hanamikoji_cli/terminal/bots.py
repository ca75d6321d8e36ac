"""The list of bots, and one bot's profile."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji.phrases import counted, some_of
from hanamikoji_cli.documents.games import OUTCOMES
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import bot_state, bot_status, forfeit_causes, share_of_points
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.ladder import rating_in_words
from hanamikoji_cli.text import local_time, safe

_MOST_PAST_RATINGS = 10


def bots_table(bots: Sequence[Document]) -> RenderableType:
    table = Grid("Bot", "Version", ">Registered", "")
    for bot in bots:
        since = local_time(bot["create_time"])
        table.add_row(bot["name"], bot["version"] or "", since, bot_status(bot))
    return table if bots else "No bot has registered yet."


def profile_page(bot: Document) -> RenderableType:
    name = safe(bot["name"]) + (f" ({bot_status(bot)})" if bot_status(bot) else "")
    title = Text.assemble((name, "bold"), f", since {local_time(bot['create_time'])}")
    if bot["live_tournaments"]:
        title.append(safe(f", entered in {some_of(bot['live_tournaments'])}"))
    history = [_history(bot["history"]), ""] if len(bot["history"]) > 1 else []
    parts = [_versions(bot), "", _opponents(bot), "", *history, _conduct(bot)]
    return Group(title, *_state(bot), "", *_recent_events(bot), *parts)


def _state(bot: Document) -> list[str]:
    lines = bot_state(bot, local_time)
    for verb, is_playing in ("Playing", True), ("Due to play", False):
        opponents = [o for o in bot["present_opponents"] if bool(o["games_in_play"]) == is_playing]
        if opponents:
            names = [f"{each['name']} ({each['tournament'] or 'ladder'})" for each in opponents]
            lines.append(f"{verb} {', '.join(names)}.")
    return list(map(safe, lines))


def _recent_events(bot: Document) -> list[RenderableType]:
    placings = Grid("Recent tournament", ">Place")
    for each in bot["recent_placings"]:
        placings.add_row(each["tournament"], f"{each['rank']:,} of {each['entrants']:,}")
    forfeits = Grid("Recent forfeit", ">Ended", "Cause", "Opponent", "In", "Version")
    for each in bot["recent_forfeits"]:
        forfeits.add_row(
            each["id"],
            local_time(each["end_time"]),
            each["termination"].replace("_", " "),
            each["opponent"],
            each["tournament"] or "ladder",
            each["version"] or "",
        )
    tables = {"recent_placings": placings, "recent_forfeits": forfeits}
    return [part for key, table in tables.items() if bot[key] for part in (table, "")]


def _versions(bot: Document) -> RenderableType:
    table = Grid("Version", ">Since", ">W-L-D", ">Score", "Rating (95% interval)")
    for version in bot["versions"]:
        rating = version["rating"]
        table.add_row(
            version["version"],
            local_time(version["create_time"]),
            "{wins}-{losses}-{draws}".format_map(version),
            share_of_points(version),
            rating_in_words(rating) if rating else "none this season",
        )
    return table if bot["versions"] else "It has never connected, and has no working submission."


def _opponents(bot: Document) -> RenderableType:
    table = Grid("Opponent", ">Wins", ">Losses", ">Draws", ">Score")
    for each in bot["opponents"]:
        table.add_row(each["name"], *(f"{each[key]:,}" for key in OUTCOMES), share_of_points(each))
    return table if bot["opponents"] else "It has played no games."


def _history(history: Sequence[Document]) -> RenderableType:
    table = Grid(">Rated on", "Season", "Version", "Rating (95% interval)")
    for past in history[-_MOST_PAST_RATINGS:]:
        day = local_time(past["time"]).partition(" ")[0]
        table.add_row(day, past["season"], past["version"], rating_in_words(past))
    earlier = len(history) - _MOST_PAST_RATINGS
    return Group(table, Text(f"--json has {earlier:,} more.", "dim")) if earlier > 0 else table


def _conduct(bot: Document) -> str:
    time = f"{bot['time_used_ms'] / 1000:,.1f}s for {counted(bot['moves'], 'move')}"
    if bot["moves"]:
        time += f", {bot['time_used_ms'] / bot['moves']:,.1f}ms a move"
    if lag_ms := bot["lag_allowance_ms"]:
        time += f", after the lag allowance of {lag_ms:,}ms is taken off each move"
    lines = [f"Forfeits: {forfeit_causes(bot)}", f"Time used: {time}"]
    if any(bot["walkovers"].values()):
        walkovers = "won {wins:,}, lost {losses:,}".format_map(bot["walkovers"])
        lines.insert(0, f"No-shows and awarded games, which are not rated: {walkovers}")
    return "\n".join(lines)
