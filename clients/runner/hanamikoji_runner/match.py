"""A match: two bots that stay running, game after game, and their score."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from typing import Any, NamedTuple

from hanamikoji.ratings.match import EloEstimate, GameResults, PairResults, Results, elo_difference
from hanamikoji.ratings.sprt import Sprt
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.actions import TERMINATIONS_BY_NUMBER
from hanamikoji_client.errors import Fault
from hanamikoji_runner.engine import Batch, Conditions, play_batches
from hanamikoji_runner.game import needs_restart, with_output
from hanamikoji_runner.program import Program

TOURNAMENT = "match"


class Match(NamedTuple):
    programs: tuple[Program, Program]
    games: int
    processes: int
    conditions: Conditions
    seed: str
    paired: bool
    recover: bool

    def play(self) -> Generator[Game | Fault | None, None, None]:
        """Each game as it ends, each fault that it recovers from, and None now and then.

        Raises any other Fault, after the game that this has lost. Close it to stop the match.
        """
        is_alone = self.processes == 1
        games = play_batches(
            self.programs,
            map(self._batch, range(self.games)),
            self.conditions,
            self.processes,
            has_keyboard=is_alone,
            batches_at_once=1 if is_alone else 2,  # So that no core waits for its next game.
        )
        with closing(games):
            for played in games:
                if played is None:
                    yield None
                    continue
                is_dealt = not any(own.is_absent for own in played.conduct)
                if is_dealt:
                    yield played.record
                for player, own in zip(played.record.players, played.conduct, strict=True):
                    if own.fault and needs_restart(own.fault):
                        fault = with_output(own.fault, own.output).of(player.name)
                        if not (self.recover and is_dealt):
                            raise fault
                        yield fault

    def _batch(self, number: int) -> Batch:
        """Of one game, so that no core waits for another."""
        names, numbers = (self.programs[0].name, self.programs[1].name), range(number, number + 1)
        secret = self.seed.encode(errors="backslashreplace")
        return Batch(names, "1", numbers, secret, self.seed, self.paired, keeps_players=True)


class MatchScore:
    """The score so far.

    Games count in the order in which they began. Otherwise short games would count first, and a
    bot that wins fast but loses slowly would pass an SPRT on a biased sample.
    """

    def __init__(self, names: list[str], paired: bool = False, sprt: Sprt | None = None) -> None:
        self.names = names
        self.sprt = sprt
        self.games = 0
        self.wins = [0, 0]
        self.draws = 0
        self.forfeits: tuple[Counter[str], ...] = (Counter(), Counter())
        self.pairs = [0] * 5 if paired else None
        """In how many whole pairs the first bot has scored 0, 0.5, 1, 1.5 and 2 points."""
        self._held_back: dict[int, Game] = {}
        self._half_points_in_open_pairs: dict[int, int] = {}

    @property
    def is_decided(self) -> bool:
        return self.sprt is not None and self.sprt.verdict != "open"

    @property
    def estimate(self) -> EloEstimate:
        return elo_difference(self._results())

    def add(self, game: Game) -> list[Game]:
        """Gives the games that can be counted now that this one has ended."""
        self._held_back[game.number] = game
        now_counted = []
        while self.games in self._held_back and not self.is_decided:
            now_counted.append(self._held_back.pop(self.games))
            self._count(now_counted[-1])
            if self.sprt and not self._half_points_in_open_pairs:
                self.sprt.update(self._results())
        return now_counted

    def add_held_back(self) -> list[Game]:
        """For a match that is cut short: counts the games that wait for one that will never end.

        They are no part of an SPRT, and do not count at all once it has its verdict.
        """
        games = [] if self.is_decided else [game for _, game in sorted(self._held_back.items())]
        self._held_back.clear()
        for game in games:
            self._count(game)
        return games

    def _count(self, game: Game) -> None:
        self.games += 1
        if game.HasField("winner"):
            winner = self.names.index(game.players[game.winner].name)
            self.wins[winner] += 1
            termination = TERMINATIONS_BY_NUMBER[game.termination]
            if termination.is_forfeit:
                self.forfeits[1 - winner][termination.replace("_", " ")] += 1
            half_points = 2 if winner == 0 else 0
        else:
            self.draws += 1
            half_points = 1
        if self.pairs is not None:
            pair = game.number // 2
            if pair in self._half_points_in_open_pairs:
                self.pairs[self._half_points_in_open_pairs.pop(pair) + half_points] += 1
            else:
                self._half_points_in_open_pairs[pair] = half_points

    def _results(self) -> Results:
        if self.pairs is not None:
            return PairResults(self.pairs)
        return GameResults(self.wins[0], self.wins[1], self.draws)

    def document(self) -> dict[str, Any]:
        return {
            "games": self.games,
            "wins": self.wins,
            "draws": self.draws,
            "forfeits": [forfeits.total() for forfeits in self.forfeits],
            **{key: round(value, 1) for key, value in self.estimate._asdict().items()},
            **({"sprt": self.sprt.verdict} if self.sprt else {}),
            **({"pairs": self.pairs} if self.pairs else {}),
        }
