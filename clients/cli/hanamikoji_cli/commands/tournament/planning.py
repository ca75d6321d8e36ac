"""`hanamikoji tournament create`, `edit` and `delete`."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from cyclopts import Parameter

from hanamikoji.names import folded
from hanamikoji.phrases import some_of
from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji.v1.bots_pb2 import ListBotsRequest
from hanamikoji_cli.commands.options import Duration, JsonFlag, ServerOption, TournamentName
from hanamikoji_cli.documents.tournaments import tournament_document, with_standings
from hanamikoji_cli.documents.wording import conditions
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.inputs.tournament_options import (
    FORMAT_NUMBERS,
    OPTIONAL,
    TournamentOptions,
    read_options,
    unset_options,
)
from hanamikoji_cli.remote.calls import Remote, listed
from hanamikoji_cli.remote.tokens import admin_remote
from hanamikoji_cli.terminal.output import confirm, inform, say
from hanamikoji_cli.terminal.tournaments import headline, outlook

Count = Annotated[int | None, Parameter(metavar="N")]
FormatOption = Annotated[
    str | None,
    Parameter(metavar="FORMAT", help=f"One of {', '.join(FORMAT_NUMBERS)}. Default: round-robin."),
]
UnsetOption = Annotated[
    list[str] | None,
    Parameter(metavar="OPTION", help=f"Remove one of these settings: {', '.join(OPTIONAL)}."),
]


@Parameter(name="*")
@dataclass(frozen=True)
class Flags:
    """
    Parameters
    ----------
    file
        A TOML file with these options as its keys, such as games = 20 and move_time = "250ms".
        Flags override it.
    games
        How many games two bots play when they meet. Default: 10.
    players
        Start as soon as this many bots have entered. No more can enter.
    rounds
        With --format swiss: how many rounds. Default: log2 of the number of entrants, rounded up.
    move_time
        The time for each decision. A bot that takes longer uses its bank. Default: 1s.
    bank
        Each bot's spare time for one game. A bot that uses all of it loses the game. Default: 10s.
    no_show
        How long a bot may be absent before it loses the games that wait for it. Default: 1m.
    max_rounds
        End each game after this round at the latest. Default: 50.
    unrated
        Do not count the games in the ladder. Default: --rated.
    freeze_versions
        Each bot must keep the version that it starts with. Default: --any-version.
    submitted_only
        Each bot plays as the code that was handed in before the start, with `hanamikoji submit`.
        Default: --connected-too.
    only
        Let only these bots enter.
    start_at
        Start at this time.
    repeat
        Hold the tournament again on these days. Give days, a time and a time zone, such as "Friday
        18:00 Europe/Berlin", "Mon,Thu 6pm UTC", "weekdays 12:30 Asia/Tokyo" or "daily 9:00
        America/New_York". Each new tournament keeps the settings and the entrants.
    challenger
        With --format gauntlet: the bot that plays all the others. Default: the first to enter.
    """

    file: Annotated[Path | None, Parameter(metavar="FILE")] = None
    format: FormatOption = None
    games: Count = None
    players: Count = None
    rounds: Count = None
    move_time: Duration | None = None
    bank: Duration | None = None
    no_show: Duration | None = None
    max_rounds: Count = None
    unrated: Annotated[bool | None, Parameter(negative="--rated")] = None
    freeze_versions: Annotated[bool | None, Parameter(negative="--any-version")] = None
    submitted_only: Annotated[bool | None, Parameter(negative="--connected-too")] = None
    only: Annotated[list[str] | None, Parameter(metavar="NAME,NAME")] = None
    start_at: Annotated[str | None, Parameter(metavar="WHEN")] = None
    repeat: Annotated[str | None, Parameter(metavar="SCHEDULE")] = None
    challenger: Annotated[str | None, Parameter(metavar="NAME")] = None

    def options(self, **more: object) -> TournamentOptions:
        flags = asdict(self) | more | {"file": None}
        return (read_options(self.file) if self.file else TournamentOptions()).overridden(**flags)


_NO_FLAGS = Flags()


def create(
    name: str | None = None,
    /,
    *,
    flags: Flags = _NO_FLAGS,
    qualifier: Annotated[str | None, Parameter(name="--from", metavar="TOURNAMENT")] = None,
    top: Count = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Create a tournament that is open for entries.

    It starts when it has --players entrants, at --start-at, or when you run `hanamikoji tournament
    start`.

    Parameters
    ----------
    name
        The tournament's name. You may leave it out if --file has a name.
    qualifier
        Enter the best bots of this finished tournament, and seed them in that order. Needs --top.
    top
        With --from: how many bots to enter.
    """
    options = flags.options(name=name, top=top, **{"from": qualifier})
    if options.name is None:
        raise UsageError("the tournament needs a name, as in: hanamikoji tournament create cup")
    settings = options.settings()
    request = pb.CreateTournamentRequest(
        name=options.name, settings=settings, request_id=str(uuid4())
    )
    with admin_remote(server) as remote:
        created = remote.tournaments.CreateTournament(request).tournament
        _describe(remote, created, options, json)
        if options.qualifier:
            _explain_who_missed_out(remote, created.settings)


def edit(
    name: TournamentName,
    /,
    *,
    flags: Flags = _NO_FLAGS,
    unset: UnsetOption = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Change a tournament that has not started.

    A setting that you leave out keeps its value: the defaults below are those of a new tournament.
    If the tournament repeats, the later ones change too.
    """
    options = flags.options()
    if not (options.model_fields_set or unset):
        raise UsageError("say what to change, as in: hanamikoji tournament edit cup --games 20")
    with admin_remote(server) as remote:
        settings = _get(remote, name).tournament.settings
        unset_options(settings, unset or [])
        request = pb.UpdateTournamentRequest(tournament=name, settings=options.settings(settings))
        _describe(remote, remote.tournaments.UpdateTournament(request).tournament, options, json)


def delete(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Delete a tournament that has not started. If it repeats, that ends the series."""
    with admin_remote(server) as remote:
        repeats = _get(remote, name).tournament.settings.HasField("repeat")
        remote.tournaments.DeleteTournament(pb.DeleteTournamentRequest(tournament=name))
    confirm(json, {"name": name}, f"Deleted {name}{', which ends its series' if repeats else ''}.")


def _get(remote: Remote, name: str) -> pb.GetTournamentResponse:
    return remote.tournaments.GetTournament(pb.GetTournamentRequest(tournament=name))


def _describe(remote: Remote, made: pb.Tournament, options: TournamentOptions, json: bool) -> None:
    tournament = tournament_document(made)
    confirm(json, tournament, headline(tournament))
    if not json:
        for line in (conditions(tournament), *outlook(with_standings(_get(remote, made.name)))):
            say(line)
    if options.start_at and options.start_at < datetime.now(UTC):
        if made.settings.HasField("repeat"):
            inform("The start time has passed, so the series goes on with its next date.")
        else:
            inform("The start time has passed, so it starts as soon as two bots have entered.")
    if named := [name for name in (*options.only, options.challenger) if name]:
        known = {
            folded(bot.name) for bot in listed(remote.bots.ListBots, ListBotsRequest(), "bots")
        }
        if unknown := [name for name in dict.fromkeys(named) if folded(name) not in known]:
            inform(
                f"Not registered: {some_of(unknown)}. "
                "If that is a mistake, use 'hanamikoji tournament edit'."
            )


def _explain_who_missed_out(remote: Remote, settings: pb.TournamentSettings) -> None:
    """Names each bot that has not qualified although its rank was good enough."""
    standings = _get(remote, settings.qualifier.tournament).standings
    through = settings.allowed_bots
    last = next(row for row in standings if row.name == through[-1])
    for place, row in enumerate(standings):
        if row.rank <= last.rank and row.name not in through:
            is_ahead = any(later.name in through for later in standings[place:])
            why = (
                "it is withdrawn, banned or retired"
                if is_ahead
                else f"{last.name} shares its rank, and had the better seed"
            )
            inform(f"{row.name} does not go on: {why}.")
