"""A program that reads a decision a line, and answers with a line."""

import subprocess
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, LifoQueue, Queue
from threading import Thread

from hanamikoji.game.actions import Action
from hanamikoji_cli.runner.children import Children, how_it_ended
from hanamikoji_cli.runner.exec_json import decision_line, read_answer
from hanamikoji_client.bot import Bot
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import describe

# A program that is only a little late loses that game on time, and plays on.
SECONDS_PAST_CLOCK = 2.0
_SECONDS_TO_EXIT = 2.0
_LONGEST_LINE = 4_096


class ExecBot(Bot):
    """Gives each decision to a copy of the program that is free."""

    def __init__(self, children: Children, command: Sequence[str], copies: int) -> None:
        self._free: LifoQueue[_Program] = LifoQueue()
        for _ in range(copies):
            self._free.put(_Program(children, command))

    def choose(self, decision: Decision) -> Action:
        program = self._free.get()
        try:
            return read_answer(program.ask(decision), decision.legal_actions)
        except ValueError as fault:
            raise BotError(f"the program {fault}", describe(decision)) from None
        finally:
            self._free.put(program)


class _Program:
    def __init__(self, children: Children, command: Sequence[str]) -> None:
        self._process = children.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._output = self._process.stdout
        # Only a thread can wait for a pipe with a deadline on every system. None is the end.
        self._lines: Queue[str | None] = Queue(maxsize=16)
        Thread(target=self._read, name="exec", daemon=True).start()

    def _read(self) -> None:
        with self._output:
            while line := self._output.readline(_LONGEST_LINE):
                if text := line.decode("utf-8-sig", errors="replace").strip():
                    self._lines.put(text)
        self._lines.put(None)

    def ask(self, decision: Decision) -> str:
        """The answer. Raises a ValueError whose message goes on from "the program"."""
        if not self._lines.empty():
            unasked = self._lines.get()
            if unasked is None:
                raise ValueError(self._why_it_ended())
            raise ValueError(
                f"printed {unasked[:80]!r} unasked: print one line for each decision, "
                "and anything else to standard error"
            )
        patience = decision.move_time_left + decision.bank_left + SECONDS_PAST_CLOCK
        with suppress(OSError):  # If it has ended, the reader will say so.
            self._input.write(decision_line(decision))
            self._input.flush()
        try:
            answer = self._lines.get(timeout=patience)
        except Empty:
            raise ValueError(self._why_it_is_silent(patience)) from None
        if answer is None:
            raise ValueError(self._why_it_ended())
        return answer

    def _why_it_ended(self) -> str:
        try:
            exit_code = self._process.wait(_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            return "closed its standard output, which it needs for its answers"
        if exit_code == 0:
            return "exited before it answered: it must keep reading lines until its input ends"
        return f"crashed: it {how_it_ended(exit_code)}"

    def _why_it_is_silent(self, waited: float) -> str:
        if self._process.poll() is not None:  # A child of its own has kept the pipe open.
            return self._why_it_ended()
        # The end of its input makes a healthy program exit, and that flushes what it holds back.
        with suppress(OSError):
            self._input.close()
        try:
            late = self._lines.get(timeout=_SECONDS_TO_EXIT)
        except Empty:
            return f"hangs: it gave no answer in {waited:.0f}s, which is past the end of its clock"
        if late is None:
            return "read the decision but printed no answer: print one line for each"
        return (
            "answered only once its input was closed: read one line at a time, "
            "end each answer with a newline, and flush standard output after it"
        )
