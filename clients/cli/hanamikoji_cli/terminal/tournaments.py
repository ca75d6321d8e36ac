"""Tournaments and their standings."""

from collections.abc import Sequence
from datetime import datetime, time

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji.durations import format_duration
from hanamikoji.phrases import counted, some_of
from hanamikoji.tournaments.repeats import next_start
from hanamikoji_cli.documents.tournaments import is_over, starts_when_full, with_games_left
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import conditions, entrant_status, repetition
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.text import figure, local_time, safe, shell_word


def tournaments_table(tournaments: Sequence[Document], created: Sequence[str]) -> RenderableType:
    table = Grid("Name", "Format", "State", ">Entrants", ">Games", ">Created")
    for each, when in zip(tournaments, created, strict=True):
        counts = f"{each['entrants']:,}", f"{each['games_played']:,}"
        table.add_row(each["name"], each["format"], each["state"], *counts, local_time(when))
    return table if tournaments else "There are no tournaments yet."


def overview(tournament: Document, most_rows: int | None = None) -> RenderableType:
    """For a tournament with its standings."""
    standings, footer = tournament["standings"], outlook(tournament)
    shown = standings[:most_rows]
    if len(shown) < len(standings):
        footer.insert(0, f"... and {len(standings) - len(shown):,} more.")
    return Group(
        Text(safe(headline(tournament)), "bold"),
        Text(safe(conditions(tournament))),
        Text(),
        standings_table(shown, in_play=not is_over(tournament)),
        *(Text(safe(line)) for line in footer),
    )


def overview_lines(tournament: Document) -> list[str]:
    line = headline(tournament)
    if tournament["games_played"]:
        scores = [f"{row['name']} {figure(row['points'])}" for row in tournament["standings"]]
        line += f". Points: {some_of(scores, limit=3)}"
    return [line, *outlook(tournament)]


def headline(tournament: Document) -> str:
    parts = ["{name}: {format}", "{state}", counted(tournament["entrants"], "entrant")]
    if tournament["rounds"] > 1:
        parts.append("round {round} of {rounds}")
    if 0 < tournament["round"] < tournament["rounds"]:  # Later rounds are not scheduled yet.
        parts.append(f"{counted(tournament['games_played'], 'game')} played")
    elif tournament["round"]:
        parts.append("{games_played:,} of {games_scheduled:,} games")
    return ", ".join(parts).format_map(tournament)


def outlook(tournament: Document) -> list[str]:
    """Say what a tournament with its standings is waiting for."""
    if is_over(tournament):
        return []
    settings = tournament["settings"]
    active = [row for row in tournament["standings"] if not row["withdrawn"]]
    absent = [row["name"] for row in active if not row["connected"]]
    lines, has_hosted = [], any(row["hosted"] for row in active)
    if active:
        there, missing = "connected or hosted" if has_hosted else "connected", "Not connected"
        if settings["submitted_only"]:
            there, missing = "have handed in", "No working submission"
        present = f"{len(active) - len(absent):,} of {len(active):,} {there}."
        lines.append(f"{present} {missing}: {some_of(absent)}." if absent else present)
    if has_hosted and not tournament["has_worker"]:
        lines.append("No worker is connected, so the hosted bots cannot play.")
    if tournament["state"] == "open":
        lines.append(_when_it_starts(tournament))
        if settings["repeat"]:
            lines += _when_it_repeats(settings)
    elif playing := with_games_left(tournament):
        lines.append(f"Bots with games left: {some_of([row['name'] for row in playing])}.")
        can_connect = tournament["state"] == "running" and not settings["submitted_only"]
        if can_connect and not all(row["connected"] for row in playing):
            patience = format_duration(settings["no_show_ms"])
            lines.append(f"It waits {patience} for a bot that is not connected.")
    return lines


def standings_table(rows: Sequence[Document], in_play: bool = False) -> RenderableType:
    """`in_play` adds who is connected, and the games that each has left."""
    if not rows:
        return Text("Nobody has entered.")
    columns, legend = standings_columns(rows)
    if in_play:
        columns[">To play"] = [str(row["games_left"]) for row in rows]
    if in_play or any(row["withdrawn"] for row in rows):
        columns["<Status"] = [entrant_status(row, in_play) for row in rows]
    changed = [row for row in rows if len(row["versions"]) > 1]
    columns["Bot"] = [row["name"] + (" *" if len(row["versions"]) > 1 else "") for row in rows]
    footnotes = [
        f"* {row['name']} changed its version: {', '.join(row['versions'])}" for row in changed
    ]
    lines = [Text(legend, "dim")] if legend else []
    return Group(Grid.of_columns(columns), *lines, *(Text(safe(line)) for line in footnotes))


def standings_columns(rows: Sequence[Document]) -> tuple[dict[str, list[str]], str]:
    """The columns that decide a rank, and a legend for the headings, if they need one."""
    columns = {
        ">Rank": [str(row["rank"]) for row in rows],
        "Bot": [row["name"] for row in rows],
        ">Points": [figure(row["points"]) for row in rows],
        ">W-L-D": ["{wins}-{losses}-{draws}".format_map(row) for row in rows],
    }
    if any(row["byes"] for row in rows):
        columns[">Byes"] = [str(row["byes"] or "") for row in rows]
    legend, names = [], list(rows[0]["tiebreaks"])
    for number, name in enumerate(names, 1):
        # Several names in full would not fit in 80 columns.
        heading = name if len(names) == 1 else f"TB{number}"
        columns[f">{heading}"] = [figure(row["tiebreaks"][name]) for row in rows]
        if len(names) > 1:
            legend.append(f"{heading}: {safe(name)}")
    return columns, ", ".join(legend)


def _when_it_starts(tournament: Document) -> str:
    settings, name = tournament["settings"], tournament["name"]
    triggers = []
    if starts_when_full(settings):
        triggers.append(f"when {settings['players']:,} bots have entered")
    if settings["start_at"]:
        triggers.append(f"at {local_time(settings['start_at'])} (your time)")
    if triggers:
        return f"It starts {', or '.join(triggers)}."
    return "It starts with: hanamikoji tournament start " + shell_word(name)


def _when_it_repeats(settings: Document) -> list[str]:
    weekdays, at, zone = (settings["repeat"][key] for key in ("weekdays", "time", "time_zone"))
    starts = [datetime.fromisoformat(settings["repeat"]["next_start_at"])]
    for _ in range(2):
        starts.append(next_start(weekdays, time.fromisoformat(at), zone, starts[-1]))
    following = ", ".join(local_time(start.isoformat()) for start in starts)
    return [repetition(settings["repeat"]), f"After this one: {following}."]
