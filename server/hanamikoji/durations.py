"""Durations as people write them, to and from milliseconds."""

import re
from fractions import Fraction

from hanamikoji.errors import quoted

_UNITS = {
    spelling: milliseconds
    for milliseconds, spellings in {
        1: "ms msec msecs millis millisecond milliseconds",
        1000: "s sec secs second seconds",
        60_000: "m min mins minute minutes",
        3_600_000: "h hr hrs hour hours",
        86_400_000: "d day days",
    }.items()
    for spelling in spellings.split()
}
# A comma is a decimal mark only where it cannot be a thousands separator.
_PART = re.compile(r"\s*(\d{1,12}(?:\.\d{0,9}|,\d{1,2})?|\.\d{1,9})\s*([a-z]+)\s*")


def parse_duration(text: str) -> int:
    """Reads `250ms`, `1.5s`, `2 minutes` or `1m30s`. A bare number is refused, except 0."""
    spelled = text.strip().lower()
    if spelled == "0":
        return 0
    parts = _PART.findall(spelled) if len(spelled) <= 100 else []
    if not parts or _PART.sub("", spelled) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(
            f"{quoted(text)} is not a duration: write a number and a unit, as in 250ms, 1.5s or 2m"
        )
    total = sum(Fraction(number.replace(",", ".")) * _UNITS[unit] for number, unit in parts)
    if total != int(total):
        raise ValueError(f"{quoted(text)} is not a whole number of milliseconds: round it")
    return int(total)


def format_duration(milliseconds: int) -> str:
    for unit in ("h", "m"):
        if milliseconds and milliseconds % _UNITS[unit] == 0:
            return f"{milliseconds // _UNITS[unit]}{unit}"
    if 0 < milliseconds < 1000:
        return f"{milliseconds}ms"
    return f"{milliseconds / 1000:.3f}".rstrip("0").rstrip(".") + "s"
