"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, Token, validators

from hanamikoji_cli.errors import UsageError


def _milliseconds(_: object, tokens: Sequence[Token]) -> int:
    from hanamikoji.durations import parse_duration

    return parse_duration(tokens[0].value)


def _written(milliseconds: int | None) -> str | None:
    from hanamikoji.durations import format_duration

    return None if milliseconds is None else format_duration(milliseconds)


ServerOption = Annotated[
    str | None,
    Parameter(
        name="--server",
        metavar="HOST:PORT",
        help="The server, or several separated by commas; tls://HOST:PORT for TLS, with "
        "#FINGERPRINT after it if the organiser's address has one. "
        "Default: `HANAMIKOJI_SERVER`, or else 127.0.0.1:50051.",
    ),
]
Flag = Annotated[bool, Parameter(show_default=False)]
JsonFlag = Annotated[Flag, Parameter(help="Print one JSON document.")]
CsvFlag = Annotated[
    Flag, Parameter(help="Print CSV, with private labels if the admin token is at hand.")
]
NoLabelsFlag = Annotated[Flag, Parameter(help="Leave private labels out of the CSV.")]
BotName = Annotated[str, Parameter(help="The bot's name.")]
TournamentName = Annotated[str, Parameter(help="The tournament's name.")]
BotFilter = Annotated[
    str, Parameter(metavar="NAME", show_default=False, help="Only this bot's games.")
]
TournamentFilter = Annotated[
    str, Parameter(metavar="NAME", show_default=False, help="Only this tournament's games.")
]
OpponentFilter = Annotated[
    str, Parameter(metavar="NAME", show_default=False, help="With --bot: only against this bot.")
]
OwnBot = Annotated[
    str | None,
    Parameter(
        name="--name",
        metavar="BOT",
        help="The bot: one whose token is saved here, or any if you are the admin. "
        "Default: the bot whose token is in `HANAMIKOJI_TOKEN`.",
    ),
]
ReviewFiles = Annotated[
    list[Path] | None,
    Parameter(
        metavar="FILE",
        help="What `review --json` has printed. The replays of its games then show the winning "
        "chances and the mistakes. May be repeated.",
    ),
]
PublicAddress = Annotated[
    str | None,
    Parameter(
        metavar="ADDRESS",
        help="The address that `serve` prints, for the page on how to enter.",
    ),
]
Reason = Annotated[str, Parameter(metavar="TEXT", show_default=False, help="Why, for the log.")]
Limit = Annotated[
    int, Parameter(metavar="N", validator=validators.Number(gte=1), help="The most to list.")
]
# Typed as "250ms" or "1.5s", and received in milliseconds.
Duration = Annotated[int, Parameter(converter=_milliseconds, metavar="TIME", show_default=_written)]


def token_for_labels(server: str | None, csv: bool, no_labels: bool) -> str | None:
    """Private labels go only into a CSV, and the server gives them only for the admin's token."""
    if no_labels or not csv:
        return None
    from hanamikoji_cli.remote.tokens import admin_token  # Only now, to start quickly.

    return admin_token(server)


def at_most_one(**flags: object) -> None:
    """Refuse flags that exclude each other."""
    given = [f"--{name.replace('_', '-')}" for name, value in flags.items() if value]
    if len(given) > 1:
        raise UsageError(f"{' and '.join(given)} cannot be used together: choose one")
