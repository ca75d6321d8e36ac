"""Files that `review --json` has written."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from hanamikoji.game.cards import cards_in, spell
from hanamikoji.game.replay import Step
from hanamikoji.textfiles import read_text
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.inputs.records import id_or_line


class JudgedMove(Struct):
    round: int
    move: int
    seat: Literal[0, 1]
    hand: str
    played: str
    expert: str
    chances: Annotated[float, Meta(ge=0, le=1)]
    cost: Annotated[float, Meta(ge=-1, le=1)]
    mistake: bool


class GameReview(Struct):
    id: str | None
    line: int | None
    players: tuple[str, str]
    decisions: list[JudgedMove]

    def is_of(self, steps: Sequence[Step]) -> bool:
        """An id is not enough, since every match numbers its games from the start."""
        played = {
            (state.round, len(state.moves) + 1, spell(cards_in(state.hands[state.mover]))): action
            for state, action, *_ in steps
        }
        return all(
            str(played.get((each.round, each.move, each.hand))) == each.played
            for each in self.decisions
        )


class _ReviewFile(Struct):
    games: list[GameReview]


def read_reviews(paths: Iterable[Path]) -> dict[str, GameReview]:
    """By `id_or_line`. Of two reviews of a game, the later is kept."""
    return {id_or_line(game.id, game.line): game for path in paths for game in _games_in(path)}


def _games_in(path: Path) -> list[GameReview]:
    try:
        return msgspec.json.decode(read_text(path), type=_ReviewFile).games
    except (msgspec.DecodeError, RecursionError) as error:
        fix = "write one with 'hanamikoji review GAME --json > FILE'"
        raise Failure(f"{path} is not a review ({error}): {fix}") from None
    except ValueError as error:
        raise Failure(str(error)) from None
