"""What a bot is asked."""

from __future__ import annotations

from collections.abc import Iterable
from time import perf_counter  # On Windows, `monotonic` may move in steps of 15.6 ms.

from hanamikoji.game.actions import Action
from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.game.view import View, drawn_position

_ACTIONS_SHOWN = 12


class Decision:
    """A position, and the actions to choose from. Build one yourself to test a bot offline."""

    __slots__ = ("_bank", "_move_deadline", "_view", "game_id", "legal_actions", "max_rounds")

    def __init__(
        self,
        view: View,
        legal_actions: Iterable[Action],
        *,
        game_id: str = "",
        move_time_left: float = 1.0,
        bank_left: float = 10.0,
        max_rounds: int = DEFAULT_MAX_ROUNDS,
    ) -> None:
        self._view = view
        self.legal_actions: tuple[Action, ...] = tuple(legal_actions)
        """Every distinct action that may be taken. Never empty."""
        self.game_id = game_id
        self.max_rounds = max_rounds
        """The game ends after this round at the latest."""
        self._move_deadline = perf_counter() + move_time_left
        self._bank = bank_left

    @property
    def view(self) -> View:
        """All that this seat can see."""
        return self._view

    @property
    def move_time_left(self) -> float:
        """Seconds of this move's free time that are left now."""
        return max(0.0, self._move_deadline - perf_counter())

    @property
    def bank_left(self) -> float:
        """Seconds left in the bank now. It runs down once the move's free time is gone."""
        overrun = max(0.0, perf_counter() - self._move_deadline)
        return max(0.0, self._bank - overrun)

    def __str__(self) -> str:
        legal = ", ".join(map(str, self.legal_actions[:_ACTIONS_SHOWN]))
        if len(self.legal_actions) > _ACTIONS_SHOWN:
            legal += f", ... ({len(self.legal_actions)} in all)"
        return drawn_position(self.view, self.game_id, legal)

    def __repr__(self) -> str:
        return f"<Decision in game {self.game_id!r}: {len(self.legal_actions)} legal actions>"
