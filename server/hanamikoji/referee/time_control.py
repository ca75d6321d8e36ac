"""The time that a player has, in whole milliseconds."""

from __future__ import annotations

from typing import NamedTuple


class TimeLeft(NamedTuple):
    """What a player may still spend on one decision. The three are used up in this order."""

    lag_ms: int
    move_ms: int
    bank_ms: int

    def after(self, elapsed_ms: int) -> TimeLeft:
        charged = max(0, elapsed_ms - self.lag_ms)
        overrun = max(0, charged - self.move_ms)
        return TimeLeft(
            max(0, self.lag_ms - elapsed_ms),
            max(0, self.move_ms - charged),
            max(0, self.bank_ms - overrun),
        )

    def covers(self, elapsed_ms: int) -> bool:
        return elapsed_ms <= self.lag_ms + self.move_ms + self.bank_ms
