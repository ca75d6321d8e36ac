"""Scales and curves. Every coordinate is a percentage of its chart, from the left or the top."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from hanamikoji_cli.documents.values import Document

_MOST_STEPS = 5
_ROOM_FOR_A_LABEL = 22


class Scale(NamedTuple):
    ticks: range

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def rating_scale(ratings: Sequence[Document]) -> Scale:
    """Holds every interval, and starts and ends on round numbers."""
    low = min(rating["low"] for rating in ratings) - 1
    high = max(rating["high"] for rating in ratings) + 1
    steps = (size * 10**power for power in range(9) for size in (1, 2, 5))
    step = next(s for s in steps if math.ceil(high / s) - math.floor(low / s) <= _MOST_STEPS)
    return Scale(range(math.floor(low / step) * step, math.ceil(high / step) * step + 1, step))


class Point(NamedTuple):
    x: float
    y: float
    top: float
    bottom: float
    past: Document


class Curve(NamedTuple):
    """One version in one season."""

    points: list[Point]
    has_label: bool

    @property
    def line(self) -> str:
        return svg_points((point.x, point.y) for point in self.points)

    @property
    def band(self) -> str:
        tops = [(point.x, point.top) for point in self.points]
        return svg_points(tops + [(point.x, point.bottom) for point in reversed(self.points)])


class RatingChart(NamedTuple):
    scale: Scale
    curves: list[Curve]


def rating_chart(history: Sequence[Document]) -> RatingChart:
    """Of a bot's past ratings, oldest first. There must be one at least."""
    scale = rating_scale(history)
    times = [datetime.fromisoformat(past["time"]).timestamp() for past in history]
    start, span = min(times), max(times) - min(times)
    series = defaultdict[tuple[str, str], list[Point]](list)
    for time, past in zip(times, history, strict=True):
        x = round(3 + 94 * (time - start) / span, 2) if span else 50
        y, top, bottom = (round(100 - scale.at(past[key]), 2) for key in ("rating", "high", "low"))
        series[past["season"], past["version"]].append(Point(x, y, top, bottom, past))
    curves, free_below = [], math.inf
    for points in sorted(series.values(), key=lambda points: -points[-1].x):
        curves.append(Curve(points, has_label=points[-1].x <= free_below))
        if curves[-1].has_label:
            free_below = points[-1].x - _ROOM_FOR_A_LABEL
    return RatingChart(scale, curves)


def svg_points(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points)
