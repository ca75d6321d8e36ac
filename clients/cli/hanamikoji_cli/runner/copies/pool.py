"""Several copies as one bot, for games whose clocks are on a server."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Condition, Lock

from hanamikoji.game.actions import Action
from hanamikoji_cli.runner.copies.copy import Copy
from hanamikoji_cli.terminal.output import note
from hanamikoji_client.bot import Bot, Resign
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.notices import GameOver, GameStarted, Notice, RoundScored

Recovers = Callable[[Copy, BotError], bool]
"""Is told of a copy's fault. True to restart the copy and resign, False to stop."""

# A new game can be announced a moment before the copy that it is meant for hears of its last.
_SECONDS_FOR_A_COPY_TO_COME_FREE = 0.2
_SECONDS_WORTH_A_NOTE = 0.1


@dataclass(eq=False)
class _Member:
    copy: Copy
    games: set[str] = field(default_factory=set)
    busy: Lock = field(default_factory=Lock)


class CopyPool(Bot):
    """A game stays with one copy, which plays no other unless there are too few to go round."""

    def __init__(self, copies: Sequence[Copy], games_at_once: int, recovers: Recovers) -> None:
        self._members = [_Member(copy) for copy in copies]
        self._games_each = math.ceil(games_at_once / len(copies))
        self._recovers = recovers
        self._member_of: dict[str, _Member] = {}
        self._lost: set[str] = set()
        self._changed = Condition()

    def on_game_started(self, notice: GameStarted) -> None:
        self._tell(notice)

    def choose(self, decision: Decision) -> Action:
        member = self._member_for(decision.game_id)
        with member.busy:
            if decision.game_id in self._lost:
                raise Resign
            move_time = decision.move_time_left
            try:
                action = member.copy.choose(decision)
            except BotError as fault:
                self._recover(member, fault)
                raise Resign from None
            if (start := member.copy.seconds_to_start) > max(move_time, _SECONDS_WORTH_A_NOTE):
                note(f"The program started too slowly, which cost its first move {start:.1f}s.")
            return action

    def on_round_scored(self, notice: RoundScored) -> None:
        self._tell(notice)

    def on_game_over(self, notice: GameOver) -> None:
        self._tell(notice)
        with self._changed:
            self._member_of.pop(notice.game_id).games.remove(notice.game_id)
            self._lost.discard(notice.game_id)
            self._changed.notify()

    def _tell(self, notice: Notice) -> None:
        member = self._member_for(notice.game_id)
        with member.busy:
            try:
                if notice.game_id not in self._lost:
                    member.copy.tell(notice)
            except BotError as fault:
                self._recover(member, fault)

    def _recover(self, member: _Member, fault: BotError) -> None:
        if not self._recovers(member.copy, fault):
            raise fault
        with self._changed:
            self._lost |= member.games  # The new process knows nothing of them.
        member.copy.restart()

    def _member_for(self, game_id: str) -> _Member:
        with self._changed:
            if game_id not in self._member_of:
                self._changed.wait_for(
                    lambda: len(self._least_busy().games) < self._games_each,
                    _SECONDS_FOR_A_COPY_TO_COME_FREE,
                )
                self._member_of[game_id] = self._least_busy()
                self._member_of[game_id].games.add(game_id)
            return self._member_of[game_id]

    def _least_busy(self) -> _Member:
        return min(self._members, key=lambda member: len(member.games))
