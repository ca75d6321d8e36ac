"""A match between copies, with a table for each game that is played at once.

Each table is a process, so that it times its bots undisturbed, and so that quick bots can use
every core.
"""

import pickle
from collections.abc import Generator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from hanamikoji_cli.errors import Failure
from hanamikoji_cli.runner.children import SECONDS_TO_FINISH, Children, Process, how_it_ended
from hanamikoji_cli.runner.match.settings import MatchEvent, MatchSettings, Played

_TABLE_MAIN = "hanamikoji_cli.runner.match.table_main"
_SECONDS_BETWEEN_NONES = 0.1
# So that a table need not wait for us between two games.
_GAMES_GIVEN_TO_A_TABLE = 2

_Inbox = SimpleQueue[tuple[Process, Played | BaseException]]


def play_at_tables(match: MatchSettings) -> Generator[MatchEvent | None, None, None]:
    """What happens, and None now and then. Raises BotError. Close it to stop the match."""
    numbers = iter(range(match.games))
    inbox: _Inbox = SimpleQueue()

    def give_a_game(table: Process) -> None:
        if (number := next(numbers, None)) is not None:
            _send(table, number)

    # A table needs time to let its own copies finish.
    with Children(seconds_to_finish=3 * SECONDS_TO_FINISH) as children:
        count = match.games_at_once
        tables = [children.start_module(_TABLE_MAIN, has_keyboard=count == 1) for _ in range(count)]
        for table in tables:
            _send(table, match)
            Thread(target=_read, args=(table, inbox), name="table", daemon=True).start()
        for table in tables * _GAMES_GIVEN_TO_A_TABLE:
            give_a_game(table)
        games_left = match.games
        while games_left:
            try:
                table, played = inbox.get(timeout=_SECONDS_BETWEEN_NONES)
            except Empty:
                yield None
                continue
            if isinstance(played, BaseException):
                raise played
            games_left -= 1
            give_a_game(table)
            yield played.game
            yield from played.faults


def _send(table: Process, message: object) -> None:
    assert table.stdin
    with suppress(OSError):  # If it has died, the reader will say so.
        table.stdin.write(pickle.dumps(message))
        table.stdin.flush()


def _read(table: Process, inbox: _Inbox) -> None:
    assert table.stdout
    with table.stdout as events, suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put((table, pickle.load(events)))
    inbox.put((table, Failure(f"a process that referees the games {how_it_ended(table.wait())}")))
