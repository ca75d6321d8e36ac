"""`hanamikoji tournament list`, `show` and `watch`."""

import re
from collections.abc import Sequence
from itertools import islice

from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji_cli.commands.options import (
    CsvFlag,
    Flag,
    JsonFlag,
    Limit,
    NoLabelsFlag,
    ServerOption,
    TournamentName,
    at_most_one,
)
from hanamikoji_cli.commands.results_csv import export_remote, print_export
from hanamikoji_cli.documents.values import enum_name, local_time
from hanamikoji_cli.remote.calls import Remote, pages
from hanamikoji_cli.remote.streams import resumed
from hanamikoji_cli.terminal.bracket import bracket
from hanamikoji_cli.terminal.crosstable import (
    SEE_ALL,
    round_robin_crosstable,
    swiss_crosstable,
)
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.output import note, print_json, safe, say, stdout
from hanamikoji_cli.terminal.pairings import pairing_json, pairings_table
from hanamikoji_cli.terminal.screen import Screen, rows_that_fit
from hanamikoji_cli.terminal.standings import (
    conditions,
    figure,
    headline,
    is_over,
    outlook,
    standings_json,
    standings_table,
    tournament_json,
)
from hanamikoji_cli.terminal.text import some_of

# A round robin's pairings grow as the square of the field, and fetching more would be slow.
LARGEST_CROSSTABLE = 256
CSV_COLUMNS = ("rank", "name", "points", "wins", "losses", "draws", "byes", "withdrawn")


def list_tournaments(
    *, limit: Limit | None = None, json: JsonFlag = False, server: ServerOption = None
) -> None:
    """List tournaments, newest first."""
    with Remote(server) as remote:
        found = pages(remote.tournaments.ListTournaments, pb.ListTournamentsRequest(), limit)
        tournaments = list(islice((each for page in found for each in page.tournaments), limit))
    if json:
        print_json({"tournaments": [tournament_json(tournament) for tournament in tournaments]})
        return
    table = Grid("Name", "Format", "State", ">Entrants", ">Games", ">Created")
    for tournament in tournaments:
        table.add_row(
            tournament.name,
            enum_name(tournament.settings, "format"),
            enum_name(tournament, "state"),
            f"{tournament.entrants:,}",
            f"{tournament.games_played:,}",
            local_time(tournament.create_time),
        )
    stdout.print(table if tournaments else "There are no tournaments yet.")


def show(
    name: TournamentName,
    /,
    *,
    pairings: Flag = False,
    json: JsonFlag = False,
    csv: CsvFlag = False,
    no_labels: NoLabelsFlag = False,
    server: ServerOption = None,
) -> None:
    """Show the standings, a crosstable or a bracket, and whom the round is waiting for.

    Parameters
    ----------
    pairings
        List every pairing with its score.
    """
    at_most_one(json=json, csv=csv)
    at_most_one(pairings=pairings, csv=csv)
    with export_remote(server, no_labels) if csv else Remote(server) as remote:
        found = remote.tournaments.GetTournament(pb.GetTournamentRequest(tournament=name))
        tournament, standings = found.tournament, found.standings
        if csv:
            _export(tournament, standings)
        elif json:
            document = tournament_json(tournament) | {"standings": standings_json(standings)}
            if pairings:
                document["pairings"] = list(map(pairing_json, _pairings(remote, name)))
            print_json(document)
        else:
            stdout.print(_overview(tournament, standings))
            if tournament.round:
                stdout.print()
                stdout.print(
                    pairings_table(_pairings(remote, name))
                    if pairings
                    else _results(remote, tournament, standings)
                )


def watch(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Follow a tournament, and print its standings when it is over."""
    request = pb.WatchTournamentRequest(tournament=name)
    with Remote(server) as remote, Screen() as screen:
        for update in resumed(
            lambda: remote.tournaments.WatchTournament(request), on_break=screen.warn_of_lost_server
        ):
            tournament, standings = update.tournament, update.standings
            if is_over(tournament):
                break
            if json:
                continue
            if stdout.is_terminal:
                screen.draw(_overview(tournament, standings, rows_that_fit(reserved=12)))
            else:
                screen.print_changes(_lines(tournament, standings))
        screen.erase()
    if json:
        print_json(tournament_json(tournament) | {"standings": standings_json(standings)})
    else:
        stdout.print(_overview(tournament, standings))


def print_status(tournament: pb.Tournament, json: bool) -> None:
    """Confirm a change to a tournament."""
    if json:
        print_json(tournament_json(tournament))
    else:
        say(headline(tournament))


def _overview(
    tournament: pb.Tournament, standings: Sequence[pb.Standing], rows: int | None = None
) -> RenderableType:
    shown = standings[:rows]
    footer = outlook(tournament, standings)
    if len(shown) < len(standings):
        footer.insert(0, f"... and {len(standings) - len(shown):,} more.")
    return Group(
        Text(safe(headline(tournament)), "bold"),
        Text(safe(conditions(tournament))),
        Text(),
        standings_table(shown, in_play=not is_over(tournament)),
        *(Text(safe(line)) for line in footer),
    )


def _lines(tournament: pb.Tournament, standings: Sequence[pb.Standing]) -> list[str]:
    line = headline(tournament)
    if tournament.games_played:
        line += f"; {some_of([f'{s.name} {figure(s.points)}' for s in standings], limit=3)}"
    return [line, *outlook(tournament, standings)]


def _pairings(remote: Remote, name: str) -> list[pb.Pairing]:
    found = pages(remote.tournaments.ListPairings, pb.ListPairingsRequest(tournament=name))
    return [pairing for page in found for pairing in page.pairings]


def _results(
    remote: Remote, tournament: pb.Tournament, standings: Sequence[pb.Standing]
) -> RenderableType:
    names = [standing.name for standing in standings]
    kind = tournament.settings.format
    if kind == pb.TOURNAMENT_FORMAT_ROUND_ROBIN and len(names) > LARGEST_CROSSTABLE:
        return f"The field is too large for a crosstable; {SEE_ALL}"
    pairings = _pairings(remote, tournament.name)
    if not pairings:
        return "No pairings have been made."
    match kind:
        case pb.TOURNAMENT_FORMAT_ROUND_ROBIN:
            return round_robin_crosstable(names, pairings, stdout.width)
        case pb.TOURNAMENT_FORMAT_SWISS:
            return swiss_crosstable(names, pairings, stdout.width)
        case pb.TOURNAMENT_FORMAT_KNOCKOUT:
            won = tournament.state == pb.TOURNAMENT_STATE_FINISHED and not standings[0].withdrawn
            return bracket(pairings, tournament.rounds, names[0] if won else "", stdout.width)
    return pairings_table(pairings)


def _export(tournament: pb.Tournament, standings: Sequence[pb.Standing]) -> None:
    rows = standings_json(standings)
    tiebreaks: dict[str, float] = {}
    for row in rows:
        tiebreaks = {
            re.sub(r"\W", "_", f"tiebreak_{name.lower()}"): value
            for name, value in row["tiebreaks"].items()
        }
        row.update(tiebreaks)
    print_export([*CSV_COLUMNS, *tiebreaks], rows, [standing.label for standing in standings])
    if not is_over(tournament):
        note(f"{tournament.name} is not over, so these standings may still change.")
