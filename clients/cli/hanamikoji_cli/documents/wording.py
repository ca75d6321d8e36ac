"""Phrases that the terminal and the pages share. The caller must escape the names in them."""

from collections.abc import Callable, Sequence

from hanamikoji.durations import format_duration
from hanamikoji.game.records import Record
from hanamikoji.game.termination import Termination
from hanamikoji.phrases import counted, some_of
from hanamikoji.ratings.rating import ESTABLISHED_GAMES
from hanamikoji.tournaments.repeats import WEEKDAYS
from hanamikoji_cli.documents.games import names_in, outcome_for
from hanamikoji_cli.documents.tournaments import games_left, points
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.text import figure, shell_word

PROVISIONAL = (
    f"? marks a provisional rating. It has under {ESTABLISHED_GAMES} games, "
    "and ranks after the others."
)

_FORFEITS = {
    Termination.TIMEOUT: "ran out of time",
    Termination.ABANDONED: "ran out of time while disconnected",
    Termination.ILLEGAL_ACTION: "gave an illegal answer",
    Termination.RESIGNED: "resigned",
    Termination.NO_SHOW: "did not show up",
    Termination.CRASH: "crashed",
    Termination.HANG: "stopped answering",
    Termination.MEMORY_LIMIT: "used too much memory",
}


def game_title(game: Document) -> str:
    """For a game that a command has read from a file or a server."""
    return f"Game {game['id']}" if game["id"] else f"The game on line {game['line']}"


def game_result(game: Record) -> str:
    if game.winner is None:
        absent = game.termination is Termination.NO_SHOW
        return "Neither player showed up." if absent else "A draw at the round limit."
    winner, loser = names_in(game)[game.winner], names_in(game)[1 - game.winner]
    if game.termination.is_forfeit:
        return f"{winner} wins: {loser} {_FORFEITS[game.termination]}."
    if game.termination is Termination.ROUND_LIMIT:
        return f"{winner} wins on the tie-break at the round limit."
    return f"{winner} wins in round {len(game.rounds)}."


def game_rulings(game: Document) -> list[str]:
    if losers := game["disqualified"]:
        against = " and ".join(game["players"][seat] for seat in losers)
        winners = [name for seat, name in enumerate(game["players"]) if seat not in losers]
        counts = f"a win for {winners[0]}" if winners else "a loss for both"
        return [
            f"The organiser has awarded this game against {against}.",
            f"It counts as {counts}.",
        ]
    lines = ["The organiser has made this game void."] if game["voided"] else []
    return lines + (["Another game takes its place."] if game["redone"] else [])


def game_score(game: Document) -> str:
    """The score as it counts. After a ruling, that differs from how the game was played."""
    match [outcome_for(game, seat) for seat in (0, 1)]:
        case [None, _]:
            return "-"
        case ["draws", _]:
            return "draw"
        case outcomes:
            return "-".join("1" if outcome == "wins" else "0" for outcome in outcomes)


def game_ending(game: Document) -> str:
    if not game["voided"]:
        return str(game["termination"]).replace("_", " ")
    if game["redone"]:
        return "redone"
    if seats := game["disqualified"]:
        return "awarded against " + " and ".join(game["players"][seat] for seat in seats)
    return "void"


def bot_status(bot: Document) -> str:
    keys = "erased", "banned", "retired", "accepts_challenges"
    return next((key.replace("_", " ") for key in keys if bot.get(key)), "")


def bot_state(bot: Document, write_time: Callable[[str], str]) -> list[str]:
    """Whether it can play now, and if not, why."""
    return [*_connection(bot, write_time), *_hosting(bot)]


def _connection(bot: Document, write_time: Callable[[str], str]) -> list[str]:
    if bot["ladder_paused"]:
        return [
            "Online, but not answering. It gets no ladder games until it answers or reconnects."
        ]
    if bot["online"]:
        return ["Online."]
    seen = bot["last_seen_time"]
    if bot["hosting"]:
        return []
    return [f"Offline. Last seen {write_time(seen)}." if seen else "Offline."]


def _hosting(bot: Document) -> list[str]:
    hosting = bot["hosting"]
    if not hosting or bot["banned"] or bot["retired"]:
        return []
    version = hosting["version"]
    if not hosting["paused"]:
        when = " while it is not connected" if bot["online"] else ""
        waits = [] if hosting["has_worker"] else ["No worker is connected now, so it waits."]
        return [f"Hosted: the arena runs its submission {version}{when}.", *waits]
    cause = hosting["termination"].replace("_", " ")
    return [
        f"Its submission {version} is paused, and gets no ladder games. It has failed in "
        f"{hosting['faults_in_a_row']:,} games in a row, last by {cause}.",
        *([f"The fault: {hosting['fault']}"] if hosting.get("fault") else []),
        f"Read 'hanamikoji bot logs {shell_word(bot['name'])}', fix it, and submit again.",
    ]


def forfeit_causes(bot: Document) -> str:
    causes = [f"{n:,} {cause.replace('_', ' ')}" for cause, n in bot["forfeits"].items() if n]
    return ", ".join(causes) or "none"


def share_of_points(results: Document) -> str:
    games = results["wins"] + results["losses"] + results["draws"]
    return f"{(results['wins'] + results['draws'] / 2) / games:.0%}" if games else ""


def conditions(tournament: Document) -> str:
    settings = tournament["settings"]
    parts = [
        f"{counted(settings['games'], 'game')} a pairing",
        f"{format_duration(settings['move_time_ms'])} a move",
        f"{format_duration(settings['bank_ms'])} bank" if settings["bank_ms"] else "no bank",
        "unrated" if settings["unrated"] else "rated",
    ]
    if settings["challenger"]:
        parts.append(f"challenger {settings['challenger']}")
    if settings["freeze_versions"]:
        parts.append("frozen versions")
    if settings["submitted_only"]:
        parts.append("submitted code only")
    if settings["from"]:
        parts.append(f"seeded from {settings['from']}")
    elif settings["only"]:
        parts.append(f"only for {some_of(settings['only'])}")
    return ", ".join(parts)


def repetition(repeat: Document) -> str:
    weekdays = repeat["weekdays"]
    days = "day" if len(weekdays) == 7 else ", ".join(WEEKDAYS[day - 1] for day in weekdays)
    return f"It repeats every {days} at {repeat['time']} in {repeat['time_zone']}."


def entrant_status(standing: Document, in_play: bool) -> str:
    if standing["withdrawn"]:
        return "withdrawn"
    if not in_play:
        return ""
    if standing["hosted"]:
        return "hosted"
    return "connected" if standing["connected"] else "absent"


def score_in(match: Sequence[Document], name: str) -> str:
    """A bot's score in a pairing and its play-offs, such as "5+1*". * means that games are left."""
    score = "+".join(figure(points(pairing).get(name, 0)) for pairing in match)
    return score + ("*" if games_left(match[-1]) else "")


def pairing_score(pairing: Document) -> str:
    bye = "bye" if pairing["games"] else "bye (0 points)"
    return "-".join(map(figure, points(pairing).values())) or bye


def pairing_remarks(pairing: Document) -> str:
    remarks = {
        "play-off": pairing["playoff"],
        f"{games_left(pairing)} left": games_left(pairing),
        f"{pairing['voided']} void": pairing["voided"],
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def mistake(played: str, expert: str, cost: float) -> str:
    loss = f"lost {100 * cost:.1f} points of its winning chances"
    return f"It played {played}, and {loss}. Expert plays {expert}."
