"""A game's review, laid over its positions."""

from collections.abc import Sequence
from typing import NamedTuple

from hanamikoji_cli.inputs.reviews import GameReview, JudgedMove
from hanamikoji_cli.pages.pictures.charts import svg_points
from hanamikoji_cli.pages.pictures.positions import Position
from hanamikoji_cli.text import visible


class Mark(NamedTuple):
    x: float
    y: float
    position_id: str
    judged: JudgedMove


class Chances(NamedTuple):
    """One seat's own, before each of its moves. They end at its result."""

    seat: int
    marks: list[Mark]
    line: str


def add_remarks(positions: Sequence[Position], review: GameReview) -> None:
    """They tell of the mover's hand, so they go into its own layer."""
    by_id = {position.id: position for position in positions}
    for judged in review.decisions:
        position = by_id[_position_id(judged)]
        layer = position.layers[str(position.seat)]
        layer["remark"] = visible(_remark(judged))
        layer["mistake"] = "!" if judged.mistake else ""


def chances(positions: Sequence[Position], review: GameReview, winner: int | None) -> list[Chances]:
    x = {each.id: round(100 * n / (len(positions) - 1), 2) for n, each in enumerate(positions)}
    curves = []
    for seat in sorted({judged.seat for judged in review.decisions}):
        own = {_position_id(judged): judged for judged in review.decisions if judged.seat == seat}
        marks = [Mark(x[at], round(100 - 100 * own[at].chances, 1), at, own[at]) for at in own]
        end = 100, 50 if winner is None else 100 * (winner != seat)
        curves.append(Chances(seat, marks, svg_points([*((m.x, m.y) for m in marks), end])))
    return curves


def _position_id(judged: JudgedMove) -> str:
    return f"{judged.round}.{judged.move}"


def _remark(judged: JudgedMove) -> str:
    before = f"Chances before it: {judged.chances:.0%}."
    if judged.expert == judged.played:
        return f"{before} Expert agrees."
    verdict = "A mistake" if judged.mistake else "No clear mistake"
    gain = f"{100 * judged.cost:+.1f} points"
    return f"{before} {verdict}: expert plays {judged.expert} ({gain})."
