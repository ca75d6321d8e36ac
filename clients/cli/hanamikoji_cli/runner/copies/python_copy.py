"""A copy of a Python bot. `python_main` is its process, and describes what the two say."""

import json
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from hanamikoji_cli.runner.copies import python_main
from hanamikoji_cli.runner.copies.copy import SECONDS_FOR_LAST_WORDS, Copy, HangError, LoadError
from hanamikoji_cli.runner.copies.decision_bytes import decision_bytes
from hanamikoji_cli.runner.copies.pipes import LineReader
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.notices import METHODS, Notice

_LONGEST_LINE = 1_000_000


class _Report(msgspec.Struct):
    """Any line but an action. It is checked, since the bot itself could have written it."""

    methods: list[str] = []
    files: list[str] = []
    warning: str = ""
    fault: str | None = None
    details: str = ""
    stack: str = ""
    interrupted: bool = False


class PythonCopy(Copy):
    _main = python_main.__name__
    _methods: list[str]

    def start(self) -> None:
        self._process = self._children.start_module(self._main, self._has_keyboard)
        assert self._process.stdin and self._process.stdout
        self._answers = LineReader(self._process.stdout, _LONGEST_LINE)
        self._send(pickle.dumps(self.spec))
        if sys.platform != "win32":  # A bot that answers and never reads must not hold us up.
            os.set_blocking(self._process.stdin.fileno(), False)

    def wait_until_loaded(self) -> None:
        line, _ = self._wait_for_line(self._load_seconds)
        if line is None:
            raise self._fault_of_slow_start()
        loaded = self._read_report(line)
        self._children.check_limits(self._process)
        self._methods = loaded.methods
        self.warning = loaded.warning
        self.files_loaded = [Path(file) for file in loaded.files]

    def tell(self, notice: Notice) -> None:
        if (method := METHODS[type(notice)]) in self._methods:
            self._call(method, notice)

    def _call(self, method: str, notice: object) -> None:
        self._send(pickle.dumps((method, notice)))
        line, _ = self._wait_for_line(self._load_seconds)
        if line is None:
            raise HangError(
                f"the bot hangs on a {type(notice).__name__} notice, "
                f"after {self._load_seconds:g}s: if it needs longer, give --load-time",
                self._where_it_is_stuck(),
            )
        self._read_report(line)

    def _ask(self, decision: Decision, patience: float) -> str:
        self._send(pickle.dumps(decision_bytes(decision)))
        answer, self.seconds_taken = self._wait_for_line(patience)
        if answer is None:
            raise HangError(
                f"the bot hangs: it ran out of time, and gave no answer in {patience:.0f}s",
                self._where_it_is_stuck(),
            )
        if answer.startswith("{"):
            self._read_report(answer)
        return answer

    def _where_it_is_stuck(self) -> str:
        """Empty if it is deep in a library that does not return to Python."""
        # With no console Windows cannot send the signal, which Python 3.11 makes a SystemError.
        with suppress(BotError, OSError, SystemError):
            self._children.send_signal(self._process, python_main.SHOW_STACK)
            line, _ = self._wait_for_line(SECONDS_FOR_LAST_WORDS)
            if line and line.startswith("{"):
                return self._read_report(line).stack
        return ""

    def _fault_of_slow_start(self) -> LoadError:
        return LoadError(f"the bot {self._slow_start()}", self._where_it_is_stuck())

    def _fault_of_exit(self) -> BotError:
        ending = self._children.how_it_ended(self._process)
        return BotError(f"the bot crashed: its process {ending}")

    def _read_report(self, line: str) -> _Report:
        """Raises what the bot has raised, if that is what the line reports."""
        try:
            report = msgspec.convert(json.loads(line), _Report)  # Only `json` takes a surrogate.
        except (ValueError, RecursionError):
            raise BotError("the bot wrote to a file descriptor that it did not open") from None
        if report.fault is not None:
            raise BotError(report.fault, report.details)
        if report.interrupted and self._has_keyboard:
            raise KeyboardInterrupt
        if report.interrupted:
            raise BotError("the bot raised KeyboardInterrupt")
        return report
