"""`hanamikoji tournament create`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from cyclopts import Parameter

from hanamikoji.v1.tournaments_pb2 import CreateTournamentRequest
from hanamikoji_cli.commands.options import Duration, JsonFlag, ServerOption
from hanamikoji_cli.documents.tournaments import tournament_document
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.inputs.tournament_options import FORMAT_NUMBERS, TournamentOptions, read_options
from hanamikoji_cli.remote.tokens import admin_remote
from hanamikoji_cli.terminal.output import confirm, note, say
from hanamikoji_cli.terminal.tournaments import conditions, headline, outlook

Count = Annotated[int | None, Parameter(metavar="N")]
FormatOption = Annotated[
    str | None,
    Parameter(metavar="FORMAT", help=f"{', '.join(FORMAT_NUMBERS)}. Default: round-robin."),
]


def create(
    name: str | None = None,
    /,
    *,
    file: Annotated[Path | None, Parameter(metavar="F.toml")] = None,
    format: FormatOption = None,
    games: Count = None,
    players: Count = None,
    rounds: Count = None,
    move_time: Duration | None = None,
    bank: Duration | None = None,
    no_show: Duration | None = None,
    max_rounds: Count = None,
    unrated: Annotated[bool | None, Parameter(negative="--rated")] = None,
    only: Annotated[list[str] | None, Parameter(metavar="BOT,BOT")] = None,
    start_at: Annotated[str | None, Parameter(metavar="WHEN")] = None,
    challenger: Annotated[str | None, Parameter(metavar="BOT")] = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Create a tournament that is open for entries.

    Parameters
    ----------
    name
        Its name, unless the file gives one.
    file
        A TOML file with these options as its keys. Flags override it.
    games
        Games in each pairing. Default: 10.
    players
        Start as soon as this many bots have entered.
    rounds
        Rounds of a Swiss. By default the number of entrants decides.
    move_time
        Free time for each move, such as 250ms. Default: 1s.
    bank
        Time for a whole game that slow moves draw on; 0s for none. Default: 10s.
    no_show
        How long a bot may be absent when a game is due. Default: 1m.
    max_rounds
        The most rounds that one game may have. Default: 50.
    unrated
        Keep the games out of the ladder. --rated overrides a file that says so.
    only
        Let only these bots enter.
    start_at
        Start at this time, such as "2030-01-31 18:00" or "in 10m".
    challenger
        The bot that plays all the others in a gauntlet. Default: the first to enter.
    """
    options = (read_options(file) if file else TournamentOptions()).overridden(
        name=name,
        format=format,
        games=games,
        players=players,
        rounds=rounds,
        move_time=move_time,
        bank=bank,
        no_show=no_show,
        max_rounds=max_rounds,
        unrated=unrated,
        only=only,
        start_at=start_at,
        challenger=challenger,
    )
    if options.name is None:
        raise UsageError("the tournament needs a name, as in: hanamikoji tournament create cup")
    request = CreateTournamentRequest(
        name=options.name, settings=options.settings(), request_id=str(uuid4())
    )
    with admin_remote(server) as remote:
        tournament = tournament_document(remote.tournaments.CreateTournament(request).tournament)
    confirm(json, tournament, headline(tournament))
    if not json:
        for line in (conditions(tournament), *outlook(tournament)):
            say(line)
    if options.start_at and options.start_at < datetime.now(UTC):
        note("The start time has passed, so it starts as soon as two bots have entered.")
