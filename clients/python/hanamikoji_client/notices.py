"""What a bot of the class form is told between its decisions."""

from typing import NamedTuple

from hanamikoji.game.cards import Geisha
from hanamikoji.game.view import Side


class GameStarted(NamedTuple):
    """A game has been dealt."""

    game_id: str
    tournament: str
    """Empty for a ladder game."""
    seat: int
    """0 or 1. Seat 0 starts round 1."""
    opponent: str
    opponent_version: str
    move_time: float
    """Free seconds for each decision."""
    bank: float
    """Seconds for the whole game, which overruns draw on."""
    max_rounds: int


class RoundScored(NamedTuple):
    """A round has been scored. Unlike in a View, the counts include the Secrets."""

    game_id: str
    round: int
    my_secret: Geisha
    opponent_secret: Geisha
    favors: tuple[Side, ...]
    my_cards: tuple[int, ...]
    opponent_cards: tuple[int, ...]


class GameOver(NamedTuple):
    """A game has ended, with or without a result."""

    game_id: str
    winner: Side | None
    """Side.NEITHER for a draw. None if the game was aborted, or its result was missed."""
    termination: str
    """As in the game record; or "aborted"; or "unknown" if it ended while disconnected."""


Notice = GameStarted | RoundScored | GameOver

METHODS: dict[type[Notice], str] = {
    GameStarted: "on_game_started",
    RoundScored: "on_round_scored",
    GameOver: "on_game_over",
}
"""The method of a `Bot` that gets each kind of notice."""
