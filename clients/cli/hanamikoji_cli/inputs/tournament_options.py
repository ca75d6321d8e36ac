"""What the organiser asks for in a tournament: from a TOML file, from flags, or from both."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from hanamikoji.durations import format_duration, parse_duration
from hanamikoji.textfiles import explain, read_toml
from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji_cli.errors import Failure, UsageError
from hanamikoji_cli.inputs.dates import parse_moment

FORMAT_NUMBERS = {
    name.removeprefix("TOURNAMENT_FORMAT_").lower().replace("_", "-"): number
    for name, number in pb.TournamentFormat.items()
    if number
}
DURATIONS = ("move_time", "bank", "no_show")
# What the schema can carry. The server has its own, lower limits.
INT32_MAX = 2**31 - 1


def format_named(value: object) -> str:
    letters = re.sub(r"[\s_-]", "", str(value).lower())
    for name in FORMAT_NUMBERS:
        if letters == name.replace("-", ""):
            return name
    raise ValueError(f"'{value}' is not a format: choose from {', '.join(FORMAT_NUMBERS)}")


def _count(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


def _duration(value: object) -> int:
    milliseconds = parse_duration(str(value))
    if milliseconds > INT32_MAX:
        raise ValueError(f"'{value}' is too long")
    return milliseconds


def _moment(value: object) -> datetime:
    return parse_moment(str(value), datetime.now(UTC))


def _names(value: object) -> list[str]:
    lists = value if isinstance(value, list) else [value]
    names = [name.strip() for each in lists for name in re.split(r"[,;\n]", str(each))]
    if not any(names):
        raise ValueError("it names no bot: leave it out to let every bot enter")
    return [name for name in names if name]


Count = Annotated[int, Field(ge=1, le=INT32_MAX), BeforeValidator(_count)]
Milliseconds = Annotated[int, BeforeValidator(_duration)]


class TournamentOptions(BaseModel):
    """None leaves the choice to the server."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str | None = None
    format: Annotated[str, BeforeValidator(format_named)] = "round-robin"
    games: Count | None = None
    players: Count | None = None
    rounds: Count | None = None
    move_time: Milliseconds | None = None
    bank: Milliseconds | None = None
    no_show: Milliseconds | None = None
    max_rounds: Count | None = None
    unrated: bool = False
    only: Annotated[list[str], BeforeValidator(_names)] = []
    start_at: Annotated[datetime, BeforeValidator(_moment)] | None = None
    challenger: str = ""

    def overridden(self, **flags: Any) -> Self:
        """Check the flags that were given by the same rules as a file, and put them first."""
        given = {key: value for key, value in flags.items() if value is not None}
        given |= {key: format_duration(given[key]) for key in DURATIONS if key in given}
        try:
            checked = TournamentOptions.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            flag = str(problem["loc"][0]).replace("_", "-")
            cause = problem["msg"].removeprefix("Value error, ").replace("Input", "it")
            raise UsageError(f"--{flag}: {cause}") from None
        return self.model_copy(update=checked.model_dump(exclude_unset=True))

    def settings(self) -> pb.TournamentSettings:
        settings = pb.TournamentSettings(
            format=FORMAT_NUMBERS[self.format],
            games_per_pairing=self.games,
            players=self.players,
            swiss_rounds=self.rounds,
            move_time_ms=self.move_time,
            bank_ms=self.bank,
            no_show_ms=self.no_show,
            max_rounds=self.max_rounds,
            unrated=self.unrated,
            allowed_bots=self.only,
            challenger=self.challenger,
        )
        if self.start_at:
            settings.start_time.FromDatetime(self.start_at)
        return settings


def read_options(path: Path) -> TournamentOptions:
    try:
        keys = read_toml(path)
    except ValueError as error:
        raise Failure(str(error)) from None
    if list(keys) == ["tournament"] and isinstance(keys["tournament"], dict):
        keys = keys["tournament"]
    if not keys:
        raise Failure(f'{path} sets nothing: add keys such as format = "swiss"')
    try:
        return TournamentOptions.model_validate(keys)
    except ValidationError as error:
        raise Failure(f"{path}: {explain(error, TournamentOptions)}") from None
