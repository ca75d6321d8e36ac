"""One copy of each bot, playing one game at a time under the server's own referee."""

import sys
import time

from hanamikoji.game.deals import seed_hash
from hanamikoji.game.termination import Termination
from hanamikoji.game.view import score_of, side_of, view_of
from hanamikoji.referee.referee import Outcome, Referee
from hanamikoji.referee.time_control import TimeLeft
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.actions import TERMINATION_NUMBERS
from hanamikoji.wire.rounds import round_bytes
from hanamikoji_cli.runner.children import Children
from hanamikoji_cli.runner.copies.copy import Copy
from hanamikoji_cli.runner.copies.starting import start_copies
from hanamikoji_cli.runner.match.settings import TOURNAMENT, Fault, MatchSettings, Played
from hanamikoji_cli.runner.versions import version_of
from hanamikoji_cli.terminal.text import safe
from hanamikoji_client.bot import Resign
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError, faults_of
from hanamikoji_client.notices import GameOver, GameStarted, Notice, RoundScored


class _Player:
    def __init__(self, copy: Copy) -> None:
        self.copy = copy
        self.name = copy.spec.name
        self.version = version_of(copy.spec, copy.files_loaded) or "default"
        self.fault: BotError | None = None
        """What has gone wrong in this game. It loses when its move comes."""

    def restart_if_failed(self) -> None:
        if self.fault:
            self.fault = None
            with faults_of(self.name):
                self.copy.restart()

    def tell(self, notice: Notice) -> None:
        if self.fault is None:
            try:
                self.copy.tell(notice)
            except BotError as fault:
                self.fault = fault


class Table:
    """Only one of its copies thinks at a time, so nothing ever waits behind another game."""

    def __init__(self, children: Children, match: MatchSettings) -> None:
        self._match = match
        self._players = []
        for spec in match.bots:
            with faults_of(spec.name):
                (copy,) = start_copies(children, spec, 1, match.load_seconds)
            self._players.append(_Player(copy))

    def play(self, number: int) -> Played:
        """First restarts a copy that failed in the last game. Raises BotError if that fails."""
        match = self._match
        for player in self._players:
            player.restart_if_failed()
            if number == 0 and player.copy.warning:  # So that only one table tells of it.
                print(safe(player.copy.warning), file=sys.stderr)
        seats = self._players[::-1] if number % 2 else self._players
        game_id, seed = f"1-{number + 1}", match.seed_of_game(number)
        referee = Referee(seed, TimeLeft(0, match.move_time_ms, match.bank_ms), match.max_rounds)
        for seat, player in enumerate(seats):
            player.tell(self._started(game_id, seat, opponent=seats[1 - seat]))
        while not (outcome := referee.outcome):
            _take_turn(referee, game_id, seats)
        record = None
        was_cut_short = outcome.termination.is_forfeit and any(each.fault for each in seats)
        if match.recover or not was_cut_short:
            record = self._record(game_id, number, seed, seats, referee, outcome)
            for seat, player in enumerate(seats):
                winner = side_of(outcome.winner, seat)
                player.tell(GameOver(game_id, winner, outcome.termination.value))
        return Played(record, [Fault(each.name, each.fault) for each in seats if each.fault])

    def _started(self, game_id: str, seat: int, opponent: _Player) -> GameStarted:
        return GameStarted(
            game_id=game_id,
            tournament=TOURNAMENT,
            seat=seat,
            opponent=opponent.name,
            opponent_version=opponent.version,
            move_time=self._match.move_time_ms / 1000,
            bank=self._match.bank_ms / 1000,
            max_rounds=self._match.max_rounds,
        )

    def _record(
        self,
        game_id: str,
        number: int,
        seed: bytes,
        seats: list[_Player],
        referee: Referee,
        outcome: Outcome,
    ) -> Game:
        game = Game(
            id=game_id,
            tournament=TOURNAMENT,
            number=number,
            winner=outcome.winner,
            termination=TERMINATION_NUMBERS[outcome.termination],
            forfeit_time_ms=outcome.forfeit_time_ms,
            max_rounds=self._match.max_rounds,
            seed=seed,
            seed_hash=seed_hash(seed),
        )
        for player in seats:
            game.players.add(name=player.name, version=player.version)
        game.time_control.move_time_ms = self._match.move_time_ms
        game.time_control.bank_ms = self._match.bank_ms
        game.end_time.FromMilliseconds(time.time_ns() // 1_000_000)
        for deck, moves, times, favors in referee.rounds:
            game.MergeFromString(round_bytes(deck, [move for _, move in moves], times, favors))
        return game


def _take_turn(referee: Referee, game_id: str, seats: list[_Player]) -> None:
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
        try:
            action = player.copy.choose(decision)
        except Resign:
            pass
        except BotError as fault:
            player.fault = fault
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
