"""A copy of an `exec:` bot: a program that reads a decision a line, and answers with a line."""

import os
import subprocess
import sys
from contextlib import suppress

from hanamikoji_cli.runner.children import close_input
from hanamikoji_cli.runner.copies.copy import SECONDS_FOR_LAST_WORDS, Copy, HangError, LoadError
from hanamikoji_cli.runner.copies.exec_json import decision_line
from hanamikoji_cli.runner.copies.pipes import LineReader, bytes_unread
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError

_LONGEST_LINE = 4_096
_SECONDS_BETWEEN_LOOKS_AT_THE_START = 0.001


class ExecCopy(Copy):
    """The program does not say when it has started. That shows when it reads its first line."""

    def start(self) -> None:
        read_end, write_end = os.pipe()
        self._its_input = os.fdopen(read_end, "rb", buffering=0)
        our_end = os.fdopen(write_end, "wb", buffering=0)
        if sys.platform != "win32":
            os.set_blocking(write_end, False)
        self._process = self._children.start(
            self.spec.command, self.spec.folder, stdin=read_end, stdout=subprocess.PIPE
        )
        self._process.stdin = our_end
        assert self._process.stdout
        self._answers = LineReader(self._process.stdout, _LONGEST_LINE)

    def _ask(self, decision: Decision, patience: float) -> str:
        self._check_nothing_is_printed()
        line = decision_line(decision)
        self._send(line)
        answer = None if self._its_input.closed else self._wait_until_it_reads(line)
        if answer is None:
            answer, self.seconds_taken = self._wait_for_line(patience)
        if answer is None:
            raise HangError(f"the program {self._why_it_is_silent(patience)}")
        return answer

    def _check_nothing_is_printed(self) -> None:
        try:
            unasked = self._answers.read(0)
        except EOFError:
            raise self._fault_of_end() from None
        if unasked is not None:
            raise BotError(
                f"the program printed {unasked[:80]!r} unasked: print one line for each decision, "
                "and anything else to standard error"
            )

    def _wait_until_it_reads(self, line: bytes) -> str | None:
        """Gives its first answer, if that comes just as soon."""

        def has_begun() -> bool:
            return bytes_unread(self._its_input.fileno()) < len(line)

        with self._its_input:
            answer, self.seconds_to_start = self._wait_for_line(
                self._load_seconds, has_begun, _SECONDS_BETWEEN_LOOKS_AT_THE_START
            )
            if answer is None and not has_begun():
                raise LoadError(f"the program has not read its input, and {self._slow_start()}")
        return answer

    def _why_it_is_silent(self, waited: float) -> str:
        # The end of its input makes a healthy program exit, and that flushes what it holds back.
        close_input(self._process)
        with suppress(BotError):
            if self._wait_for_line(SECONDS_FOR_LAST_WORDS)[0] is None:
                return (
                    f"hangs: it gave no answer in {waited:.0f}s, which is past the end of its clock"
                )
            return (
                f"answered only after {waited:.0f}s, once its input was closed: if it is not just "
                "slow, end each answer with a newline, and flush standard output after it"
            )
        return "read the decision but printed no answer: print one line for each"

    def _fault_of_exit(self) -> BotError:
        if self._process.returncode == 0:
            return BotError(
                "the program exited before it answered: "
                "it must keep reading lines until its input ends"
            )
        return BotError(f"the program crashed: it {self._children.how_it_ended(self._process)}")
