"""A tournament's settings: their defaults and their limits."""

from collections.abc import Callable
from typing import Literal

from hanamikoji.arena.names import check_name, name_key
from hanamikoji.durations import format_duration
from hanamikoji.errors import Code, RefusalError
from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.settings import DAY_MS
from hanamikoji.tournaments import Format, Rules
from hanamikoji.v1 import tournaments_pb2
from hanamikoji.v1.tournaments_pb2 import TournamentSettings

MAX_ENTRANTS = 4096
# Its pairings grow with the square of this: 124,750.
MAX_ROUND_ROBIN_ENTRANTS = 500

_FORMATS = {
    tournaments_pb2.TournamentFormat.Value(f"TOURNAMENT_FORMAT_{member.name}"): member
    for member in Format
}

_Number = Literal["games_per_pairing", "move_time_ms", "bank_ms", "no_show_ms", "max_rounds"]
# A refusal uses words, since the setting may have come from a flag, a file or a program.
_WORDS_DEFAULT_LEAST_MOST: dict[_Number, tuple[str, int, int, int]] = {
    "games_per_pairing": ("the number of games in a pairing", 10, 1, 100_000),
    "move_time_ms": ("the move time", 1000, 0, DAY_MS),
    "bank_ms": ("the bank", 10_000, 0, DAY_MS),
    "no_show_ms": ("the no-show time", 60_000, 0, 14 * DAY_MS),
    "max_rounds": ("the limit on a game's rounds", DEFAULT_MAX_ROUNDS, 1, 1000),
}
_LAST_SECOND_OF_9999 = 253_402_300_799


def complete_settings(asked: TournamentSettings) -> TournamentSettings:
    """The settings with their defaults filled in. Refuses any that cannot be played."""
    settings = TournamentSettings(format=tournaments_pb2.TOURNAMENT_FORMAT_ROUND_ROBIN)
    settings.MergeFrom(asked)
    settings.DiscardUnknownFields()
    _require(settings.format in _FORMATS, "format must be round robin, Swiss, knockout or gauntlet")
    for name, (words, default, least, most) in _WORDS_DEFAULT_LEAST_MOST.items():
        if not settings.HasField(name):
            setattr(settings, name, default)
        spell = format_duration if name.endswith("_ms") else _with_commas
        _require_between(words, getattr(settings, name), least, most, spell)
    _require(settings.move_time_ms + settings.bank_ms > 0, "give a move time, a bank or both")
    if settings.HasField("players"):
        _require_between("the number of players", settings.players, 2, _size_limit(settings))
    if settings.HasField("swiss_rounds"):
        _require(rules_of(settings).format is Format.SWISS, "only a Swiss has a number of rounds")
        _require_between("the number of rounds", settings.swiss_rounds, 1, 1000)
    start = settings.start_time
    _require(
        0 <= start.seconds <= _LAST_SECOND_OF_9999 and 0 <= start.nanos < 10**9,
        "the start time must be between the years 1970 and 9999",
    )
    _check_named_bots(settings)
    return settings


def rules_of(settings: TournamentSettings) -> Rules:
    return Rules(_FORMATS[settings.format], settings.games_per_pairing, settings.swiss_rounds)


def places_in(settings: TournamentSettings) -> int:
    return settings.players or _size_limit(settings)


def _size_limit(settings: TournamentSettings) -> int:
    round_robin = _FORMATS[settings.format] is Format.ROUND_ROBIN
    return MAX_ROUND_ROBIN_ENTRANTS if round_robin else MAX_ENTRANTS


def _check_named_bots(settings: TournamentSettings) -> None:
    _require_between("the number of allowed bots", len(settings.allowed_bots), 0, MAX_ENTRANTS)
    for name in settings.allowed_bots:
        check_name(name)
    if settings.challenger:
        _require(rules_of(settings).format is Format.GAUNTLET, "only a gauntlet has a challenger")
        check_name(settings.challenger)
    if settings.allowed_bots:
        allowed = allowed_keys(settings)
        _require(
            len(allowed) >= max(2, settings.players),
            f"only {len(allowed)} bots are allowed in, so it could never start: name more",
        )


def allowed_keys(settings: TournamentSettings) -> set[str]:
    """Empty if anyone may enter."""
    if not settings.allowed_bots:
        return set()
    return {name_key(name) for name in (*settings.allowed_bots, settings.challenger) if name}


def _with_commas(number: int) -> str:
    return f"{number:,}"


def _require_between(
    words: str, value: int, least: int, most: int, spell: Callable[[int], str] = _with_commas
) -> None:
    _require(
        least <= value <= most,
        f"{words} must be from {spell(least)} to {spell(most)}, not {spell(value)}",
    )


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise RefusalError(Code.INVALID_ARGUMENT, message)
