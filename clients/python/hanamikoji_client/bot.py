"""The two forms of a bot: a function, and a class that also gets the notices."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextvars import ContextVar
from typing import NoReturn

from hanamikoji.game.actions import Action
from hanamikoji_client.decision import Decision
from hanamikoji_client.notices import GameOver, GameStarted, RoundScored

Choose = Callable[[Decision], Action]

# Set while a command loads an author's file. There `play` gives its bot to this, and never returns.
take_over_play: ContextVar[Callable[["Bot"], NoReturn]] = ContextVar("take_over_play")


class Resign(Exception):
    """Raise this in `choose` to give up the game. It counts as a loss."""


class Bot(ABC):
    """A bot that keeps state. One instance plays many games, so key that state by `game_id`."""

    @abstractmethod
    def choose(self, decision: Decision) -> Action:
        """Returns one of `decision.legal_actions`."""

    def on_game_started(self, notice: GameStarted) -> None:  # noqa: B027
        """Called once for each game, before its first decision."""

    def on_round_scored(self, notice: RoundScored) -> None:  # noqa: B027
        """Called after each round, unless the bot was disconnected at that moment."""

    def on_game_over(self, notice: GameOver) -> None:  # noqa: B027
        """Called once for each game that started, however it ended."""


class _FunctionBot(Bot):
    def __init__(self, function: Choose) -> None:
        self._function = function

    def choose(self, decision: Decision) -> Action:
        return self._function(decision)


def as_bot(bot: Bot | type[Bot] | Choose) -> Bot:
    if isinstance(bot, Bot):
        return bot
    if isinstance(bot, type) and issubclass(bot, Bot):
        return bot()
    if isinstance(bot, type) or not callable(bot):
        raise TypeError("a bot is a function choose(decision), or a subclass of Bot")
    return _FunctionBot(bot)


def listens_to(bot: Bot, method: str) -> bool:
    """Whether the bot overrides a notice's method. If not, the notice need not be built."""
    return getattr(getattr(bot, method), "__func__", None) is not getattr(Bot, method)
