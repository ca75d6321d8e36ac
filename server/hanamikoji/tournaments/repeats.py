"""When a tournament that repeats is next due."""

from collections.abc import Collection
from datetime import UTC, datetime, time, timedelta
from functools import cache
from importlib.resources import files
from itertools import count
from zoneinfo import ZoneInfo

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@cache
def time_zones() -> frozenset[str]:
    """Those of the package tzdata, which every node has, whatever its system has besides."""
    return frozenset(files("tzdata").joinpath("zones").read_text("utf-8").split())


@cache
def _zone(name: str) -> ZoneInfo:
    """ZoneInfo(name) would prefer the system's rules, which may differ from node to node."""
    with files("tzdata.zoneinfo").joinpath(name).open("rb") as rules:
        return ZoneInfo.from_file(rules, name)


def next_start(weekdays: Collection[int], at: time, time_zone: str, after: datetime) -> datetime:
    """In UTC. Weekdays run from 1 for Monday, and there must be one."""
    zone = _zone(time_zone)
    # From the day before, whose time the clocks may have pushed past midnight.
    days = (after.astimezone(zone).date() + timedelta(days=n) for n in count(-1))
    wanted = (day for day in days if day.isoweekday() in weekdays)
    starts = (datetime.combine(day, at, zone).astimezone(UTC) for day in wanted)
    return next(start for start in starts if start > after)
