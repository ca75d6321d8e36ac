"""A measured figure, its target, and the line that it prints as."""

from typing import NamedTuple


class Target(NamedTuple):
    text: str
    holds: bool


class Figure(NamedTuple):
    measure: str
    value: str
    ratio: float | None = None
    target: Target | None = None

    @property
    def misses(self):
        return self.target is not None and not self.target.holds

    def __str__(self):
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}x"
        verdict = "" if self.target is None else "MISSES" if self.misses else "holds"
        target = self.target.text if self.target else ""
        return _line(self.measure, self.value, ratio, target, verdict)


def _line(measure, value, ratio, target, verdict):
    return f"  {measure:<56} {value:>24} {ratio:>7}  {target:<13} {verdict}".rstrip()


HEADING = _line("measure", "figure", "ratio", "target", "")


def compared(measure, value, reference, unit, at_most=None, at_least=None):
    ratio, target = value / reference, None
    if at_most is not None:
        target = Target(f"at most {at_most:g}x", ratio <= at_most)
    if at_least is not None:
        target = Target(f"at least {at_least:g}x", ratio >= at_least)
    return Figure(measure, unit(value), ratio, target)


def under(measure, value, limit, unit):
    return Figure(measure, unit(value), value / limit, Target(f"< {unit(limit)}", value < limit))


def no_forfeits(tally):
    value = f"{tally.forfeits:,} in {tally.games:,} games"
    return Figure("forfeits", value, None, Target("none", tally.games > 0 and not tally.forfeits))


def us(seconds):
    return f"{seconds * 1e6:,.1f} us"


def ms(seconds):
    return f"{seconds * 1e3:,.1f} ms"


def a_second(rate):
    return f"{rate:,.0f} a second"


def kilobytes(size):
    return f"{size / 1e3:,.1f} kB"


def megabytes(size):
    return f"{size / 1e6:,.1f} MB"
