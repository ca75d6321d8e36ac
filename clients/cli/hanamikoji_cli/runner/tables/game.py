"""One game between two copies, under the server's own referee.

Only one copy thinks at a time, so nothing ever waits behind another game.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from hanamikoji.game.actions import Action
from hanamikoji.game.deals import seed_hash
from hanamikoji.game.termination import Termination
from hanamikoji.game.view import score_of, side_of, view_of
from hanamikoji.referee.referee import Referee
from hanamikoji.referee.time_control import TimeLeft
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.actions import TERMINATION_NUMBERS, TERMINATIONS_BY_NUMBER
from hanamikoji.wire.rounds import round_bytes
from hanamikoji_cli.runner.copies.copy import Copy, Deal
from hanamikoji_client.bot import Resign
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.notices import GameOver, GameStarted, Notice, RoundScored


class Conditions(NamedTuple):
    """What all the games of a match or a tournament have in common."""

    tournament: str
    move_time_ms: int
    bank_ms: int
    max_rounds: int


class Player:
    """A bot at a table. Give it a copy before its first game."""

    copy: Copy

    def __init__(self, name: str, version: str) -> None:
        self.name = name
        self.version = version or "default"
        self.fault: BotError | None = None
        """What has gone wrong in this game. It loses when its move comes."""

    def tell(self, notice: Notice, deal: Deal | None = None) -> None:
        if self.fault is None:
            try:
                if deal:
                    self.copy.tell_deal(deal)
                self.copy.tell(notice)
            except BotError as fault:
                self.fault = fault

    def choose(self, decision: Decision) -> Action | None:
        """None if it resigns or fails."""
        try:
            return self.copy.choose(decision)
        except Resign:
            pass
        except BotError as fault:
            self.fault = fault
        return None


def new_game(conditions: Conditions, game_id: str, number: int, seats: Sequence[Player]) -> Game:
    """The record of a game that is not yet dealt."""
    game = Game(
        id=game_id,
        tournament=conditions.tournament,
        number=number,
        max_rounds=conditions.max_rounds,
    )
    for player in seats:
        game.players.add(name=player.name, version=player.version)
    game.time_control.move_time_ms = conditions.move_time_ms
    game.time_control.bank_ms = conditions.bank_ms
    return game


def play(game: Game, seed: bytes, seats: Sequence[Player]) -> None:
    """Deals the game and completes its record. The players have yet to be told the result."""
    clock = game.time_control
    referee = Referee(seed, TimeLeft(0, clock.move_time_ms, clock.bank_ms), game.max_rounds)
    game.seed, game.seed_hash = seed, seed_hash(seed)
    for seat, player in enumerate(seats):
        player.tell(_started(game, seat), Deal(game.seed_hash, None))
    game_id = game.id
    while not (outcome := referee.outcome):
        _take_turn(referee, game_id, seats)
    for deck, moves, times, favors in referee.rounds:
        game.MergeFromString(round_bytes(deck, [move for _, move in moves], times, favors))
    if outcome.forfeit_time_ms is not None:
        game.forfeit_time_ms = outcome.forfeit_time_ms
    end(game, outcome.winner, outcome.termination)


def end(game: Game, winner: int | None, termination: Termination) -> None:
    if winner is not None:
        game.winner = winner
    game.termination = TERMINATION_NUMBERS[termination]
    game.end_time.FromMilliseconds(time.time_ns() // 1_000_000)


def termination_of(game: Game) -> Termination:
    return TERMINATIONS_BY_NUMBER[game.termination]


def tell_result(game: Game, seats: Sequence[Player]) -> None:
    winner = game.winner if game.HasField("winner") else None
    for seat, player in enumerate(seats):
        over = GameOver(game.id, side_of(winner, seat), termination_of(game).value)
        player.tell(over, Deal(game.seed_hash, game.seed))


def _started(game: Game, seat: int) -> GameStarted:
    opponent = game.players[1 - seat]
    return GameStarted(
        game_id=game.id,
        tournament=game.tournament,
        seat=seat,
        opponent=opponent.name,
        opponent_version=opponent.version,
        move_time=game.time_control.move_time_ms / 1000,
        bank=game.time_control.bank_ms / 1000,
        max_rounds=game.max_rounds,
    )


def _take_turn(referee: Referee, game_id: str, seats: Sequence[Player]) -> None:
    state, left = referee.state, referee.time_left()
    mover, player = state.mover, seats[state.mover]
    action = None
    if player.fault is None:
        decision = Decision(
            view_of(state, mover),
            state.legal_actions(),
            game_id=game_id,
            move_time_left=left.move_ms / 1000,
            bank_left=left.bank_ms / 1000,
            max_rounds=state.max_rounds,
        )
        action = player.choose(decision)
        if not referee.spend(int(player.copy.seconds_taken * 1000)):
            return
    if action is None:
        referee.resign(mover, Termination.ABANDONED if player.fault else Termination.RESIGNED)
        return
    referee.play(action)
    if state.round_over:
        for seat, each in enumerate(seats):
            each.tell(RoundScored(game_id, *score_of(state, seat)))
        if not referee.outcome:
            referee.next_round()
