"""What all copies share: writing to the process, and timing its answer."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hanamikoji.game.actions import Action
from hanamikoji_cli.runner.children import Children, StoppedError, has_exited
from hanamikoji_cli.runner.copies.exec_json import read_answer
from hanamikoji_cli.runner.copies.pipes import LineReader
from hanamikoji_cli.runner.process_groups import Process
from hanamikoji_cli.runner.spec import BotSpec
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import describe
from hanamikoji_client.notices import Notice

LOAD_SECONDS = 60.0
"""How long a bot may take to start, and to handle a notice, unless --load-time says otherwise."""
SECONDS_PAST_CLOCK = 2.0
"""A bot that is only this late loses that game on time, and plays on. After that, it hangs."""
SECONDS_FOR_LAST_WORDS = 2.0

_SECONDS_BETWEEN_LOOKS = 0.01
# More time than this between two looks means that we stood still, which no bot pays for.
_MOST_SECONDS_FOR_A_LOOK = 0.025


class Deal(NamedTuple):
    """What the protocol lets a bot check a game's cards with."""

    seed_hash: bytes
    seed: bytes | None
    """None while it is a secret, or if it is not known."""


class HangError(BotError):
    """The bot is still silent, well after its time has run out."""


class LoadError(BotError):
    """The bot has not become ready to play."""


class Copy(ABC):
    """One process of a bot. Call `start`, and then `wait_until_loaded`.

    A fault of the bot's is a BotError, after which the copy is of no use until `restart`.
    """

    _process: Process
    _answers: LineReader

    def __init__(
        self, children: Children, spec: BotSpec, load_seconds: float, has_keyboard: bool
    ) -> None:
        self.spec = spec
        self.files_loaded: Sequence[Path] = ()
        self.warning = ""
        """For its author, from its loading."""
        self.has_answered = False
        """Whether it has made a move since it last started."""
        self.seconds_taken = 0.0
        """For the last decision, from when the copy took it until it answered or failed."""
        self.seconds_to_start = 0.0
        """How long that decision waited before then, for a program that was still starting."""
        self._children = children
        self._load_seconds = load_seconds
        self._has_keyboard = has_keyboard
        self._last_look = 0.0

    @abstractmethod
    def start(self) -> None: ...

    def wait_until_loaded(self) -> None:  # noqa: B027
        """Returns at once for a kind of bot that does not say when it has."""

    def restart(self) -> None:
        self._children.kill(self._process)
        self._answers.close()
        self.has_answered = False
        self.start()
        self.wait_until_loaded()

    def choose(self, decision: Decision) -> Action:
        """A legal action. Raises Resign, or a BotError that has the position."""
        self.seconds_taken = self.seconds_to_start = 0.0
        try:
            patience = decision.move_time_left + decision.bank_left + SECONDS_PAST_CLOCK
            answer = self._ask(decision, patience)
            self._children.check_limits(self._process)
            self.has_answered = True
            return read_answer(answer, decision.legal_actions)
        except BotError as fault:
            if not fault.details or isinstance(fault, HangError):  # A traceback has it already.
                fault.details = f"{fault.details}\n\n{describe(decision)}".lstrip("\n")
            raise

    def tell(self, notice: Notice) -> None:  # noqa: B027
        """Returns when the bot has handled it, if it is of a kind that gets notices."""

    def tell_deal(self, deal: Deal) -> None:  # noqa: B027
        """Comes before the notices of a game's start and end, for a kind of bot that gets it."""

    @abstractmethod
    def _ask(self, decision: Decision, patience: float) -> str:
        """Sends the decision, gives the line that answers it, and sets `seconds_taken`."""

    @abstractmethod
    def _fault_of_exit(self) -> BotError: ...

    def _send(self, message: bytes) -> None:
        assert self._process.stdin
        self._last_look = time.perf_counter()  # The system may run the copy before `write` returns.
        try:
            os.write(self._process.stdin.fileno(), message)
        except BlockingIOError:
            raise BotError(
                "the program does not read its input: read one line, then answer"
            ) from None
        except ValueError:  # Another thread has closed the pipe.
            raise StoppedError from None
        except OSError:
            pass  # It has ended, and reading will say so.

    def _wait_for_line(
        self,
        limit: float,
        unless: Callable[[], bool] = lambda: False,
        look_every: float = _SECONDS_BETWEEN_LOOKS,
    ) -> tuple[str | None, float]:
        """The line and the seconds that it took. None after the limit, or once `unless` holds."""
        waited, has_ended = 0.0, False
        while True:
            try:
                line = self._answers.read(look_every)
            except EOFError:
                line, has_ended = None, True
            now = time.perf_counter()
            waited += min(now - self._last_look, _MOST_SECONDS_FOR_A_LOOK)
            self._last_look = now
            self._children.check_not_stopping()
            if line is None and has_ended:
                raise self._fault_of_end()
            if line is not None or waited >= limit or unless():
                return line, waited
            # A child of its own may keep the pipe open. Look once more, for its last line.
            has_ended = self._process.poll() is not None

    def _fault_of_end(self) -> BotError:
        self._children.check_limits(self._process)
        if has_exited(self._process, within=SECONDS_FOR_LAST_WORDS):
            return self._fault_of_exit()
        return BotError("the program closed its standard output, which it needs for its answers")

    def _slow_start(self) -> str:
        return f"did not start within {self._load_seconds:g}s: if it needs longer, give --load-time"
