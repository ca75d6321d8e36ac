"""A tournament's summary and standings, for people and as JSON."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji.durations import format_duration
from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji_cli.documents.values import enum_name, local_time, utc_time
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.output import safe
from hanamikoji_cli.terminal.text import counted, some_of


def is_over(tournament: pb.Tournament) -> bool:
    return tournament.state in (pb.TOURNAMENT_STATE_FINISHED, pb.TOURNAMENT_STATE_CANCELLED)


def tournament_json(tournament: pb.Tournament) -> dict[str, Any]:
    settings = tournament.settings
    return {
        "name": tournament.name,
        "format": enum_name(settings, "format"),
        "state": enum_name(tournament, "state"),
        "entrants": tournament.entrants,
        "round": tournament.round,
        "rounds": tournament.rounds,
        "games_played": tournament.games_played,
        "games_scheduled": tournament.games_scheduled,
        "settings": {
            "games": settings.games_per_pairing,
            "players": settings.players or None,
            "rounds": settings.swiss_rounds or None,
            "move_time_ms": settings.move_time_ms,
            "bank_ms": settings.bank_ms,
            "no_show_ms": settings.no_show_ms,
            "max_rounds": settings.max_rounds,
            "unrated": settings.unrated,
            "only": list(settings.allowed_bots),
            "start_at": utc_time(settings.start_time) if settings.HasField("start_time") else None,
            "challenger": settings.challenger or None,
        },
    }


def standings_json(standings: Sequence[pb.Standing]) -> list[dict[str, Any]]:
    return [
        {
            "rank": standing.rank,
            "name": standing.name,
            "points": standing.points,
            "wins": standing.wins,
            "losses": standing.losses,
            "draws": standing.draws,
            "byes": standing.byes,
            "tiebreaks": {tiebreak.name: tiebreak.value for tiebreak in standing.tiebreaks},
            "seed": standing.seed,
            "withdrawn": standing.withdrawn,
            "connected": standing.connected,
            "games_left": standing.games_left,
        }
        for standing in standings
    ]


def headline(tournament: pb.Tournament) -> str:
    parts = [enum_name(tournament.settings, "format"), enum_name(tournament, "state")]
    parts.append(counted(tournament.entrants, "entrant"))
    if tournament.rounds > 1:
        parts.append(f"round {tournament.round} of {tournament.rounds}")
    if tournament.round:
        parts.append(f"{tournament.games_played:,} of {tournament.games_scheduled:,} games")
    return f"{tournament.name}: {', '.join(parts)}"


def conditions(tournament: pb.Tournament) -> str:
    settings = tournament.settings
    parts = [
        f"{counted(settings.games_per_pairing, 'game')} a pairing",
        f"{format_duration(settings.move_time_ms)} a move",
        f"{format_duration(settings.bank_ms)} bank" if settings.bank_ms else "no bank",
        "unrated" if settings.unrated else "rated",
    ]
    if settings.challenger:
        parts.append(f"challenger {settings.challenger}")
    if settings.allowed_bots:
        parts.append(f"only for {some_of(list(settings.allowed_bots))}")
    return ", ".join(parts)


def outlook(tournament: pb.Tournament, standings: Sequence[pb.Standing]) -> list[str]:
    """Say what the tournament is waiting for."""
    if is_over(tournament):
        return []
    active = [standing for standing in standings if not standing.withdrawn]
    absent = [standing.name for standing in active if not standing.connected]
    lines = []
    if active:
        connected = f"{len(active) - len(absent):,} of {len(active):,} connected."
        lines.append(f"{connected} Not connected: {some_of(absent)}." if absent else connected)
    if tournament.state == pb.TOURNAMENT_STATE_OPEN:
        lines.append(_when_it_starts(tournament))
    elif waited_for := [standing for standing in active if standing.games_left]:
        # Those who hold the round up the most come first.
        waited_for.sort(key=lambda bot: (bot.connected, -bot.games_left, bot.name))
        lines.append(f"The round is waiting for {some_of([s.name for s in waited_for])}.")
    return lines


def standings_table(standings: Sequence[pb.Standing], in_play: bool = False) -> RenderableType:
    """`in_play` adds who is connected, and the games that each has left."""
    if not standings:
        return Text("Nobody has entered.")
    columns = {
        ">Rank": [str(standing.rank) for standing in standings],
        "Bot": [standing.name for standing in standings],
        ">Points": [figure(standing.points) for standing in standings],
        ">W-L-D": [f"{s.wins}-{s.losses}-{s.draws}" for s in standings],
    }
    if any(standing.byes for standing in standings):
        columns[">Byes"] = [str(standing.byes or "") for standing in standings]
    legend = []
    names = [safe(tiebreak.name) for tiebreak in standings[0].tiebreaks]
    for index, name in enumerate(names):
        # Several names in full would not fit in 80 columns.
        heading = name if len(names) == 1 else f"TB{index + 1}"
        columns[f">{heading}"] = [figure(s.tiebreaks[index].value) for s in standings]
        if heading != name:
            legend.append(f"{heading}: {name}")
    if in_play:
        columns[">Left"] = [str(standing.games_left) for standing in standings]
    if in_play or any(standing.withdrawn for standing in standings):
        columns["<Status"] = [_status(standing, in_play) for standing in standings]
    table = Grid.of_columns(columns)
    return Group(table, Text(", ".join(legend), "dim")) if legend else table


def figure(points: float) -> str:
    """Write 7 and 7.5, with no needless zeros."""
    return f"{points:.2f}".rstrip("0").rstrip(".")


def _status(standing: pb.Standing, in_play: bool) -> str:
    if standing.withdrawn:
        return "withdrawn"
    if not in_play:
        return ""
    return "connected" if standing.connected else "absent"


def _when_it_starts(tournament: pb.Tournament) -> str:
    settings = tournament.settings
    triggers = []
    if settings.players:
        triggers.append(f"when {settings.players:,} bots have entered")
    if settings.HasField("start_time"):
        triggers.append(f"at {local_time(settings.start_time)} (your time)")
    if triggers:
        return f"It starts {', or '.join(triggers)}."
    name = f'"{tournament.name}"' if " " in tournament.name else tournament.name
    return f"It starts with: hanamikoji tournament start {name}"
