"""Spreading a Python bot's games over processes, so that it can think on several cores."""

import pickle
import subprocess
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from threading import Lock, Thread

from hanamikoji.game.actions import Action
from hanamikoji_cli.runner.children import Children, how_it_ended, our_module
from hanamikoji_cli.runner.worker import LOADING, call
from hanamikoji_client.bot import Bot, listens_to
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.notices import GameOver, GameStarted, RoundScored

Outcome = tuple[Action | None, float]

# A bot that needs less CPU than this for a decision gains nothing from a trip to a worker.
_QUICK_SECONDS = 0.002
_DECISIONS_TO_JUDGE_BY = 6


class SpreadBot(Bot):
    """Gives each game, whole, to the least busy worker, until the bot proves quick."""

    def __init__(
        self, children: Children, text: str, local: Bot, *, processes: int, threads: int
    ) -> None:
        self._local = local
        self._workers = [_Worker(children, text, threads) for _ in range(processes)]
        for worker in self._workers:
            worker.loaded.result()
        self._worker_of: dict[str, _Worker] = {}
        self._placing = Lock()
        self._decisions = 0
        self._cpu_seconds = 0.0

    def on_game_started(self, notice: GameStarted) -> None:
        judged = self._decisions >= _DECISIONS_TO_JUDGE_BY
        if not judged or self._cpu_seconds > _QUICK_SECONDS * self._decisions:
            with self._placing:
                worker = min(self._workers, key=lambda each: each.games)
                worker.games += 1
                self._worker_of[notice.game_id] = worker
        self._pass_on("on_game_started", notice)

    def choose(self, decision: Decision) -> Action:
        action, seconds = self._call(decision.game_id, "choose", decision)
        self._decisions += 1
        self._cpu_seconds += seconds
        assert action is not None
        return action

    def on_round_scored(self, notice: RoundScored) -> None:
        self._pass_on("on_round_scored", notice)

    def on_game_over(self, notice: GameOver) -> None:
        self._pass_on("on_game_over", notice)
        with self._placing:
            if worker := self._worker_of.pop(notice.game_id, None):
                worker.games -= 1

    def _pass_on(self, method: str, notice: GameStarted | RoundScored | GameOver) -> None:
        if listens_to(self._local, method):
            self._call(notice.game_id, method, notice)

    def _call(self, game_id: str, method: str, argument: object) -> Outcome:
        worker = self._worker_of.get(game_id)
        return worker.call(method, argument) if worker else call(self._local, method, argument)


class _Worker:
    def __init__(self, children: Children, text: str, threads: int) -> None:
        command = [*our_module("worker"), text, str(threads)]
        self._process = children.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.games = 0
        self.loaded: Future[Outcome] = Future()
        self._awaited = {LOADING: self.loaded}
        self._numbers = count(LOADING + 1)
        self._sending = Lock()
        self._death: BotError | None = None
        Thread(target=self._read, name="worker", daemon=True).start()

    def call(self, method: str, argument: object) -> Outcome:
        assert self._process.stdin
        answer: Future[Outcome] = Future()
        with self._sending:
            if self._death is not None:
                raise self._death
            number = next(self._numbers)
            self._awaited[number] = answer
            with suppress(OSError):  # If it has died, the reader will say so.
                self._process.stdin.write(pickle.dumps((number, method, argument)))
                self._process.stdin.flush()
        return answer.result()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as answers, suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, outcome = pickle.load(answers)
                if isinstance(outcome, Exception):
                    self._awaited.pop(number).set_exception(outcome)
                else:
                    self._awaited.pop(number).set_result(outcome)
        death = BotError(f"the bot crashed: its process {how_it_ended(self._process.wait())}")
        with self._sending:
            self._death = death
            for answer in self._awaited.values():
                answer.set_exception(death)
