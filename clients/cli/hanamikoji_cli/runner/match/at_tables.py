"""A match between copies. Each table keeps one copy of each bot, and plays game after game."""

import sys
from collections.abc import Generator, Iterator
from functools import partial

from hanamikoji_cli.runner.children import Children
from hanamikoji_cli.runner.copies.starting import start_copies
from hanamikoji_cli.runner.match.settings import Fault, MatchEvent, MatchSettings
from hanamikoji_cli.runner.tables.game import Player, new_game, play, tell_result, termination_of
from hanamikoji_cli.runner.tables.processes import at_tables
from hanamikoji_cli.runner.versions import version_of
from hanamikoji_cli.text import safe
from hanamikoji_client.errors import faults_of

# So that a table need not wait for us between two games.
_GAMES_GIVEN_TO_A_TABLE = 2


def play_at_tables(match: MatchSettings) -> Generator[MatchEvent | None, None, None]:
    """What happens, and None now and then. Raises BotError. Close it to stop the match."""
    return at_tables(
        partial(_MatchTable, match),
        range(match.games),
        match.games_at_once,
        jobs_ahead=_GAMES_GIVEN_TO_A_TABLE,
        has_keyboard=match.games_at_once == 1,
    )


class _MatchTable:
    def __init__(self, match: MatchSettings, children: Children) -> None:
        self._match = match
        self._players = []
        for spec in match.bots:
            with faults_of(spec.name):
                (copy,) = start_copies(children, spec, 1, match.load_seconds)
            player = Player(spec.name, version_of(spec, copy.files_loaded))
            player.copy = copy
            self._players.append(player)

    def play(self, number: int) -> Iterator[MatchEvent]:
        """First restarts a copy that failed in the last game. Raises BotError if that fails."""
        match = self._match
        if not match.recover and any(player.fault for player in self._players):
            return  # The match is about to end.
        for player in self._players:
            if player.fault:
                player.fault = None
                with faults_of(player.name):
                    player.copy.restart()
            if number == 0 and player.copy.warning:  # So that only one table tells of it.
                print(safe(player.copy.warning), file=sys.stderr)
        seats = self._players[::-1] if number % 2 else self._players
        game = new_game(match.conditions, f"1-{number + 1}", number, seats)
        play(game, match.seed_of_game(number), seats)
        was_cut_short = termination_of(game).is_forfeit and any(each.fault for each in seats)
        if match.recover or not was_cut_short:
            tell_result(game, seats)
            yield game
        yield from (Fault(each.name, each.fault) for each in seats if each.fault)
