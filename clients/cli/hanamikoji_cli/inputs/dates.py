"""Reading a date and time as people write them, without ever guessing."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from hanamikoji.durations import parse_duration

EXAMPLE = "write it like 2030-01-31 18:00, with Z or +01:00 after it if it is not your local time"
YEARS = range(1971, 3000)
LONGEST = 100

_WESTMOST_OFFSET = timedelta(hours=12)
_LONGEST_NIGHT = timedelta(hours=6)

_CLOCK = re.compile(
    r"(?:^|(?<=[\s\d]t)|(?<=\s))(?P<hour>\d{1,2})(?=[:h]\d\d|\s?[ap]\.?m)"
    r"(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?\s?(?:(?P<half>[ap])\.?m\.?)?"
    r"\s?(?P<utc>z\b|utc|gmt)?\s?(?:(?P<sign>[+-])(?P<hours>\d{1,2}):?(?P<minutes>[0-5]\d)?)?"
)


class _Ambiguous(ValueError):
    """Its message says how to write each reading."""


def parse_moment(text: str, now: datetime) -> datetime:
    """Give the moment in UTC. A time without a zone is local; a date alone means its midnight.

    Raises ValueError with the fix.
    """
    written = " ".join(text.lower().split())
    if len(written) > LONGEST:
        raise ValueError(f"that is too long for a date: {EXAMPLE}")
    try:
        if written.startswith(("in ", "+")):
            moment = now + timedelta(milliseconds=parse_duration(written.lstrip("in+ ")))
        elif written.endswith(" ago"):
            moment = now - timedelta(milliseconds=parse_duration(written.removesuffix(" ago")))
        else:
            moment = _absolute(written, now)
        if moment.year in YEARS:
            return moment.astimezone(UTC)
    except _Ambiguous as error:
        raise ValueError(f"'{text}' is ambiguous: {error}") from None
    except (ValueError, OverflowError, OSError):
        pass
    raise ValueError(f"'{text}' is not a date and time: {EXAMPLE}")


def take_time_of_day(written: str) -> tuple[time | None, str]:
    """The first time of day in lower-case text, if there is a clear one, and the other words."""
    found = _CLOCK.search(written)
    try:
        return (_clock(found) if found else None), _CLOCK.sub(" ", written, count=1)
    except ValueError:
        return None, written


def _absolute(written: str, now: datetime) -> datetime:
    """The time of day is not left to dateutil, which reads GMT+2 as -02:00 and 10m as 00:10."""
    found = _CLOCK.search(written)
    clock = _clock(found) if found else time()
    day = _CLOCK.sub(" ", written, count=1)
    if found and not day.strip():
        day = "today"
    moment = datetime.combine(_day(day, now.astimezone(clock.tzinfo).date()), clock)
    if moment.replace(fold=0).astimezone(UTC) != moment.replace(fold=1).astimezone(UTC):
        raise _Ambiguous("the clocks change then, so add the offset from UTC, such as +01:00")
    return moment


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    zone: tzinfo | None = UTC if found["utc"] else None
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        if found["sign"] == "-" and _may_be_a_range(found, hour, offset):
            raise _Ambiguous(
                "for a range, give only its start; for an offset, write it like 18:00 UTC-05:00"
            )
        zone = timezone(offset if found["sign"] == "+" else -offset)
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0), tzinfo=zone)


def _may_be_a_range(found: re.Match[str], hour: int, end: timedelta) -> bool:
    """Whether what follows the minus sign could be the time at which the event ends."""
    if end > _WESTMOST_OFFSET:
        return True
    before = found.string[: found.start("sign")]
    is_iso = found["second"] or before[: found.start()].endswith("t")
    if is_iso or found["utc"] or before.endswith(" "):
        return False
    start = timedelta(hours=hour, minutes=int(found["minute"] or 0))
    ends_that_night = end + timedelta(days=1) - start <= _LONGEST_NIGHT
    return end > start or ends_that_night or len(found["hours"]) == 1


def _day(written: str, today: date) -> date:
    from dateutil.parser import parserinfo  # Slow to load, and most tournaments need none.

    known, found = parserinfo(), re.findall(r"\d+|[^\W\d]+", written)
    weekdays = {word: number for word in found if (number := known.weekday(word)) is not None}
    day = _date([word for word in found if not known.jump(word) and word not in weekdays], today)
    if set(weekdays.values()) - {day.weekday()}:  # dateutil would ignore it.
        raise _Ambiguous(f"{day} is a {day:%A}, so correct the weekday or the date")
    return day


def _date(words: list[str], today: date) -> date:
    from dateutil.parser import parse, parserinfo

    if words == ["today"]:
        return today
    if words == ["tomorrow"]:
        return today + timedelta(days=1)
    month = parserinfo().month
    first, second, third = (month(word) or int(word) for word in words)
    day, other = (parse(" ".join(words), dayfirst=order).date() for order in (False, True))
    if sorted((first, second, third)) != sorted((day.year, day.month, day.day)):
        raise _Ambiguous("write the year in full, and first: 2030-01-31")  # dateutil has guessed.
    if first != day.year and other != day:
        choices = (f"{each} for {each.day} {each:%B}" for each in (other, day))
        raise _Ambiguous(f"write {', or '.join(choices)}")
    return day
