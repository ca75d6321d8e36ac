"""`hanamikoji challenge`."""

from typing import Annotated
from uuid import uuid4

from cyclopts import Parameter, validators

from hanamikoji.v1.tournaments_pb2 import CreateChallengeRequest
from hanamikoji_cli.commands.options import Flag, JsonFlag, OwnBot, ServerOption
from hanamikoji_cli.commands.tournament.viewing import follow
from hanamikoji_cli.documents.tournaments import tournament_document
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.remote.tokens import remote_for_bot
from hanamikoji_cli.terminal.output import confirm, inform
from hanamikoji_cli.terminal.tournaments import headline


def challenge(
    opponent: str,
    /,
    *,
    bot: OwnBot = None,
    games: Annotated[int, Parameter(metavar="N", validator=validators.Number(gte=1, lte=100))] = 10,
    no_wait: Flag = False,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Have your bot play unrated games against another bot, and show the result.

    Both bots must be hosted by the arena, or be connected with `hanamikoji play` within five
    minutes. They play their tournament games first. A bot can make one challenge at a time.

    Parameters
    ----------
    opponent
        The name of a bot that accepts challenges. `hanamikoji bot list` shows which do.
    games
        How many games to play, up to 100.
    no_wait
        Print the challenge's name, and do not wait for the result. Ctrl-C also stops only the
        waiting, and not the games.
    """
    request = CreateChallengeRequest(
        bot=bot or "", opponent=opponent, games=games, request_id=str(uuid4())
    )
    with remote_for_bot(server, bot) as remote:
        made = tournament_document(remote.tournaments.CreateChallenge(request).tournament)
    name = made["name"]
    inform(f"If a bot is not connected, it can join with: hanamikoji play ... --tournament {name}")
    if no_wait:
        confirm(json, made, headline(made))
    elif follow(name, json, server)["state"] == "cancelled":
        raise Failure(f"{name} was cancelled: a bot stayed away or withdrew, or an admin ended it")
