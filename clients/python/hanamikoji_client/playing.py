"""`play`, which connects a bot to a server."""

import sys
from os import PathLike
from types import TracebackType

from hanamikoji_client.bot import Bot, Choose, as_bot, take_over_play
from hanamikoji_client.errors import ArenaError, Fault


def play(
    bot: Choose | Bot | type[Bot],
    *,
    server: str | None = None,
    token: str | None = None,
    tournament: str | None = None,
    version: str | None = None,
    concurrency: int | None = None,
    tls_ca: str | PathLike[str] | None = None,
) -> None:
    """Plays a tournament to its end, or, without one, ladder games until interrupted.

    It also returns when another version of the bot has taken over.

    Each setting defaults to its environment variable: HANAMIKOJI_SERVER, HANAMIKOJI_TOKEN,
    HANAMIKOJI_TOURNAMENT, HANAMIKOJI_BOT_VERSION, HANAMIKOJI_CONCURRENCY and HANAMIKOJI_TLS_CA.
    With a concurrency above 1, the bot may be called from that many threads at once.

    It reconnects by itself, and raises ArenaError only when that cannot help. An exception in
    the bot comes through as it is, with the position as a note. After Ctrl-C it finishes the games
    in play, or after a second resigns them, and then raises KeyboardInterrupt.
    """
    player = as_bot(bot)
    if take_over := take_over_play.get(None):
        take_over(player)
    # Only now, so that a bot that a command runs does not wait for gRPC to load.
    from hanamikoji_client.assignment import Assignment
    from hanamikoji_client.stream.player import play_on

    try:
        given = Assignment.from_environment(server, token, tournament, version, concurrency, tls_ca)
        play_on(given.link(), player, given.tournaments, given.concurrency)
        return
    except (ArenaError, KeyboardInterrupt) as error:
        if not (isinstance(error, Fault) and error.__cause__):
            if sys.excepthook is sys.__excepthook__:
                sys.excepthook = _report_without_traceback
            raise
        authors_error = error.__cause__
    authors_frames = authors_error.__traceback__
    try:
        raise authors_error
    except BaseException:
        authors_error.__traceback__ = authors_frames
        raise  # Unlike the one above, a bare raise does not add this frame.


def _report_without_traceback(
    kind: type[BaseException], error: BaseException, frames: TracebackType | None
) -> None:
    """Prints one line for an error of ours that a script does not catch.

    Only a SystemExit gets one line without a hook, and it would also end a caller's asyncio loop.
    """
    if isinstance(error, Fault) and error.details:
        print(error.details, file=sys.stderr)
    if isinstance(error, ArenaError):
        print(f"error: {error}", file=sys.stderr)
    elif not isinstance(error, KeyboardInterrupt):
        sys.__excepthook__(kind, error, frames)
