"""`hanamikoji tournament enter`, `withdraw`, `start`, `pause`, `resume` and `cancel`."""

from hanamikoji.phrases import counted
from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji_cli.commands.asking import YesFlag, ask, should_ask
from hanamikoji_cli.commands.options import JsonFlag, OwnBot, ServerOption, TournamentName
from hanamikoji_cli.documents.tournaments import is_over, tournament_document
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.remote.tokens import admin_remote, remote_for_bot
from hanamikoji_cli.terminal.output import confirm, inform, say
from hanamikoji_cli.terminal.tournaments import headline


def enter(
    tournament: TournamentName,
    /,
    *,
    bot: OwnBot = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Enter a bot in a tournament that has not started.

    `hanamikoji play BOT --tournament NAME` does this by itself. If the tournament repeats, the bot
    is entered in the later ones too.
    """
    request = pb.EnterTournamentRequest(tournament=tournament, bot=bot or "")
    with remote_for_bot(server, bot) as remote:
        entered = remote.tournaments.EnterTournament(request).tournament
    _confirm(entered, json, "The bot is entered in the later tournaments of this series too.")
    if entered.settings.submitted_only:
        inform("The bot plays there as its last working 'hanamikoji submit' from before the start.")


def withdraw(
    tournament: TournamentName,
    /,
    *,
    bot: OwnBot = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Take a bot out of a tournament.

    After the start, the bot keeps its results, loses its scheduled games, and cannot enter again.
    If the tournament repeats, the bot leaves the later ones too.
    """
    request = pb.WithdrawFromTournamentRequest(tournament=tournament, bot=bot or "")
    with remote_for_bot(server, bot) as remote:
        left = remote.tournaments.WithdrawFromTournament(request).tournament
    _confirm(left, json, "The bot is out of the later tournaments of this series too.")


def start(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Start a tournament now. No more bots can enter it."""
    request = pb.StartTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        _confirm(remote.tournaments.StartTournament(request).tournament, json)


def pause(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Pause a tournament. Its current games are finished, and no new ones start."""
    request = pb.PauseTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        _confirm(remote.tournaments.PauseTournament(request).tournament, json)


def resume(name: TournamentName, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Continue a paused tournament."""
    request = pb.ResumeTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        _confirm(remote.tournaments.ResumeTournament(request).tournament, json)


def cancel(
    name: TournamentName,
    /,
    *,
    yes: YesFlag = False,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """End a tournament early. This cannot be undone.

    Unfinished games are dropped, and finished games still count. If the tournament repeats, the
    series continues with the next one.
    """
    request = pb.CancelTournamentRequest(tournament=name)
    with admin_remote(server) as remote:
        if should_ask(yes):
            shown = remote.tournaments.GetTournament(pb.GetTournamentRequest(tournament=name))
            _ask_to_cancel(tournament_document(shown.tournament))
        cancelled = remote.tournaments.CancelTournament(request).tournament
    _confirm(cancelled, json, "This does not end its series: 'tournament list' shows the open one.")


def _ask_to_cancel(tournament: Document) -> None:
    if not is_over(tournament):
        played, scheduled = tournament["games_played"], tournament["games_scheduled"]
        opens_the_next = tournament["state"] == "open" and tournament["settings"]["repeat"]
        ask(
            f"This ends {tournament['name']}, which is {tournament['state']} and has "
            f"{counted(tournament['entrants'], 'entrant')}.",
            f"It keeps {counted(played, 'result')}, and drops "
            f"{counted(scheduled - played, 'scheduled game')} and any later rounds."
            if scheduled
            else "",
            "The next of its series will open." if opens_the_next else "",
        )


def _confirm(changed: pb.Tournament, json: bool, if_it_repeats: str = "") -> None:
    tournament = tournament_document(changed)
    confirm(json, tournament, headline(tournament))
    if if_it_repeats and tournament["settings"]["repeat"] and not json:
        say(if_it_repeats)
