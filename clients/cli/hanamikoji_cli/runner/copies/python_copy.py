"""A copy of a Python bot. `python_main` is its process, and describes what the two say."""

import json
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from hanamikoji_cli.runner.children import how_it_ended
from hanamikoji_cli.runner.copies import python_main
from hanamikoji_cli.runner.copies.copy import SECONDS_FOR_LAST_WORDS, Copy, HangError
from hanamikoji_cli.runner.copies.decision_bytes import decision_bytes
from hanamikoji_cli.runner.copies.pipes import LineReader
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.notices import Notice

_LONGEST_LINE = 1_000_000


class PythonCopy(Copy):
    _notices_wanted: list[str]

    def start(self) -> None:
        self._process = self._children.start_module(python_main.__name__, self._has_keyboard)
        assert self._process.stdout
        self._answers = LineReader(self._process.stdout, _LONGEST_LINE)
        self._send(pickle.dumps(self.spec))

    def wait_until_loaded(self) -> None:
        line, _ = self._wait_for_line(self._load_seconds)
        if line is None:
            raise BotError(f"the bot {self._slow_start()}", self._where_it_is_stuck())
        loaded = _report(line)
        self._notices_wanted = loaded["notices"]
        self.warning = loaded["warning"]
        self.files_loaded = [Path(file) for file in loaded["files"]]

    def tell(self, notice: Notice) -> None:
        kind = type(notice).__name__
        if kind in self._notices_wanted:
            self._send(pickle.dumps(notice))
            line, _ = self._wait_for_line(self._load_seconds)
            if line is None:
                raise HangError(
                    f"the bot hangs on a {kind} notice, after {self._load_seconds:g}s: "
                    "if it needs longer, give --load-time",
                    self._where_it_is_stuck(),
                )
            _report(line)

    def _ask(self, decision: Decision, patience: float) -> str:
        self._send(pickle.dumps(decision_bytes(decision)))
        answer, self.seconds_taken = self._wait_for_line(patience)
        if answer is None:
            raise HangError(
                f"the bot hangs: it ran out of time, and gave no answer in {patience:.0f}s",
                self._where_it_is_stuck(),
            )
        if answer.startswith("{"):
            _report(answer)
        return answer

    def _where_it_is_stuck(self) -> str:
        """Empty if it is deep in a library that does not return to Python."""
        with suppress(BotError, OSError):  # Windows cannot send the signal without a console.
            self._process.send_signal(python_main.SHOW_STACK)
            line, _ = self._wait_for_line(SECONDS_FOR_LAST_WORDS)
            if line and line.startswith("{"):
                return str(_report(line).get("stack", ""))
        return ""

    def _fault_of_exit(self, exit_code: int) -> BotError:
        return BotError(f"the bot crashed: its process {how_it_ended(exit_code)}")


def _report(line: str) -> dict[str, Any]:
    """Raises what the bot has raised, if that is what the line reports."""
    report: dict[str, Any] = json.loads(line)
    if "fault" in report:
        raise BotError(report["fault"], report["details"])
    if "interrupted" in report:
        raise KeyboardInterrupt
    return report
