"""The base of the game's enums."""

from enum import IntEnum


class NamedNumber(IntEnum):
    """It prints as its name, and equals that name as text, in any letter case.

    A beginner writes `kind == "gift"`, which would otherwise be false with no warning.
    """

    def __str__(self) -> str:
        return self.name.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __eq__(self, other: object) -> bool:
        if type(other) is type(self):
            return self is other
        if isinstance(other, str):
            return _plain(other) in map(_plain, self._spellings())
        return int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self.__eq__(other) if isinstance(other, str) else int(self) != other

    __hash__ = int.__hash__

    def _spellings(self) -> tuple[str, ...]:
        return (self.name,)


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text)).upper()
