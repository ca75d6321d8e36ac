"""Playing some games of one pairing at a table.

Both bots start afresh for each leg. So only the bots in play are running, and a result depends
neither on the order of the legs nor on an interruption.
"""

import gc
import json
from collections.abc import Iterator
from contextlib import ExitStack
from hashlib import sha256
from typing import NamedTuple

from hanamikoji.game.termination import Termination
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.records import record_json
from hanamikoji_cli.runner.children import Children
from hanamikoji_cli.runner.spec import Kind
from hanamikoji_cli.runner.tables.game import (
    Conditions,
    end,
    new_game,
    play,
    tell_result,
    termination_of,
)
from hanamikoji_cli.runner.tournament.entry import Program
from hanamikoji_cli.runner.tournament.reports import LegResult
from hanamikoji_cli.runner.tournament.restarting_player import RestartingPlayer

GAMES_IN_A_LEG = 50


class Leg(NamedTuple):
    programs: tuple[Program, Program]
    """The first has seat 0 in the even games."""
    numbers: range
    """Of its games, within the pairing."""
    pairing_id: str
    secret: bytes
    """The pairing's deals follow from it."""

    @property
    def key(self) -> str:
        """With the settings of the whole run, this is all that the result depends on."""
        bots = [(program.spec.name, program.version) for program in self.programs]
        facts = bots, self.numbers.start, self.numbers.stop, self.pairing_id
        return sha256(self.secret + ascii(facts).encode()).hexdigest()


class GameEnded(NamedTuple):
    """Shows progress. The game counts only with its leg."""


class LegEnded(NamedTuple):
    key: str
    result: LegResult
    records: str
    """As JSON Lines."""


class LegTable:
    def __init__(
        self, conditions: Conditions, load_seconds: float | None, children: Children
    ) -> None:
        self._conditions = conditions
        self._load_seconds = load_seconds
        self._children = children

    def play(self, leg: Leg) -> Iterator[GameEnded | LegEnded]:
        games = []
        with ExitStack() as stack:
            players = [
                RestartingPlayer(_seeded(program, leg), self._children, self._load_seconds)
                for program in leg.programs
            ]
            for player in players:
                stack.callback(player.stop)
            for number in leg.numbers:
                games.append(self._game(leg, number, players[::-1] if number % 2 else players))
                yield GameEnded()
        undecided = [termination_of(game) for game in games if not game.HasField("winner")]
        absent = undecided.count(Termination.NO_SHOW)
        reports = {player.name: player.report for player in players}
        result = LegResult(reports, draws=len(undecided) - absent, double_losses=absent)
        records = "".join(json.dumps(record_json(game)) + "\n" for game in games)
        yield LegEnded(leg.key, result, records)
        gc.collect()  # A fault's traceback holds on to its copy's pipes.

    def _game(self, leg: Leg, number: int, seats: list[RestartingPlayer]) -> Game:
        game = new_game(self._conditions, f"{leg.pairing_id}-{number + 1}", number, seats)
        for player in seats:
            player.get_ready()
        present = [seat for seat, player in enumerate(seats) if not player.has_given_up]
        if len(present) == 2:
            play(game, sha256(leg.secret + b"/%d" % number).digest(), seats)
            tell_result(game, seats)
            game.rated = True
        else:
            end(game, present[0] if present else None, Termination.NO_SHOW)
        for seat, player in enumerate(seats):
            player.note_result(game, seat)
        return game


def _seeded(program: Program, leg: Leg) -> Program:
    """No other bot is given the secret, from which it could work out the hidden cards."""
    if program.spec.kind is not Kind.HOUSE:
        return program
    return program._replace(spec=program.spec._replace(seed=leg.secret.hex()))
