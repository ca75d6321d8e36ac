"""The games of `check`: a bot plays `random` until it has met every kind of decision, or fails."""

import math
import time
from collections.abc import Callable
from contextlib import closing

from hanamikoji.game.deals import new_seed
from hanamikoji.game.records import read_record
from hanamikoji.game.replay import replay
from hanamikoji.wire.records import record_json
from hanamikoji_client.errors import Fault
from hanamikoji_runner.engine import Batch, Conditions, PlayedGame, play_batches
from hanamikoji_runner.errors import RunnerError
from hanamikoji_runner.program import TRIAL_OPPONENT, Program

# Each check's JSON key, and what it shows.
CHECKS = {
    "turn": "plays a turn",
    "gift": "answers a gift",
    "competition": "answers a competition",
    "rounds": "plays a game of several rounds",
}
# Once everything has been seen, a quick bot plays on for a while, in case of a rarer fault.
_ENOUGH_GAMES = 50
_ENOUGH_SECONDS = 5.0
_MOST_GAMES = 200


class Check:
    def __init__(self) -> None:
        self.passed: set[str] = set()
        self.games = 0
        self.decisions = 0
        self.slowest_move_ms = 0

    def play(self, program: Program, conditions: Conditions, update: Callable[[int], None]) -> None:
        """Raises the bot's first Fault. `update` is told the number of decisions."""
        batch = Batch((program.name, TRIAL_OPPONENT.name), "1", range(_MOST_GAMES), new_seed())
        enough_at = math.inf
        with closing(play_batches([program, TRIAL_OPPONENT], [batch], conditions, 1)) as games:
            for played in filter(None, games):
                enough_at = min(enough_at, time.monotonic() + _ENOUGH_SECONDS)
                self._count(played)
                update(self.decisions)
                is_enough = self.games >= _ENOUGH_GAMES or time.monotonic() > enough_at
                if is_enough and self.passed == CHECKS.keys():
                    return
        missed = " or ".join(words for key, words in CHECKS.items() if key not in self.passed)
        raise Fault(f"{_MOST_GAMES} games never showed that the bot {missed}: does it resign?")

    def _count(self, played: PlayedGame) -> None:
        seat = played.record.number % 2
        own, opponent = played.conduct[seat], played.conduct[1 - seat]
        if opponent.is_absent and not own.fault:
            raise RunnerError(f"the opponent, random, has failed: {opponent.fault}")
        self.games += not own.is_absent
        self.slowest_move_ms = max(self.slowest_move_ms, math.ceil(own.slowest_seconds * 1000))
        for state, action, *_ in replay(read_record(record_json(played.record))):
            if action and state.mover == seat:
                self.decisions += 1
                self.passed.add(str(state.offer.kind) if state.offer else "turn")
                self.passed |= {"rounds"} if state.round > 1 else set()
        if own.fault:
            raise own.fault
