"""What an operator can set. docs/operating.md describes each key."""

from __future__ import annotations

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    ValidationError,
    ValidationInfo,
)

from hanamikoji.durations import parse_duration
from hanamikoji.errors import StartupError, quoted
from hanamikoji.textfiles import read_toml
from hanamikoji.validation_errors import explain

DAY_MS = 86_400_000

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class Address(NamedTuple):
    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def is_every_interface(self) -> bool:
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_unspecified
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def parse_address(value: object) -> Address:
    host, _, port = str(value).strip().rpartition(":")
    # gRPC would wrap a port that is too high around, and listen somewhere else.
    if not (host and port.isascii() and port.isdigit() and len(port) < 20 and int(port) <= 65_535):
        raise ValueError(
            f"{quoted(str(value))} is not an address: write HOST:PORT with a port up to 65535, "
            "as in 127.0.0.1:50051"
        )
    return Address(host, int(port))


def _milliseconds(value: object) -> int:
    milliseconds = parse_duration(str(value))
    if milliseconds > DAY_MS:
        raise ValueError("should be at most 24h")
    return milliseconds


def _a_day_or_more(value: object) -> int:
    milliseconds = parse_duration(str(value))
    if milliseconds < DAY_MS:
        raise ValueError("should be at least 1d")
    return milliseconds


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _no_boolean(value: object) -> object:
    return str(value) if isinstance(value, bool) else value  # pydantic would read `true` as 1.


def _names(value: object) -> object:
    listed = value.split(",") if isinstance(value, str) else value
    return [_lower(name) for name in listed if name] if isinstance(listed, list) else listed


def _networks(value: object) -> tuple[Network, ...]:
    networks = []
    for each in value if isinstance(value, list | tuple) else [value]:
        try:
            networks.append(ipaddress.ip_network(str(each).strip()))
        except ValueError:
            raise ValueError(
                f"{quoted(str(each))} is not an IP address or a network: write a list such as "
                '["127.0.0.1", "10.0.0.0/8"]'
            ) from None
    return tuple(networks)


HostPort = Annotated[Address, PlainValidator(parse_address)]
Milliseconds = Annotated[int, BeforeValidator(_milliseconds)]
FilePath = Annotated[Path, AfterValidator(_beside_the_file)]
Count = Annotated[int, BeforeValidator(_no_boolean), Field(ge=1, le=1_000_000_000)]
AnyCase = BeforeValidator(_lower)


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Tls(_Section):
    certificate: FilePath
    key: FilePath


class Pin(_Section):
    bot: str
    rating: Annotated[float, Field(ge=-100_000, le=100_000)]


class LadderSettings(_Section):
    games_per_minute: Annotated[float, BeforeValidator(_no_boolean), Field(ge=0)] = 2
    burst: Annotated[int, BeforeValidator(_no_boolean), Field(ge=0, le=1_000_000_000)] = 200
    move_time: Annotated[Milliseconds, Field(ge=1)] = 1000
    bank: Milliseconds = 10_000
    pin: Pin | None = None
    hide_after: Annotated[int, BeforeValidator(_a_day_or_more)] | None = None


class Limits(_Section):
    bots: Count = 20_000
    streams: Count = 10_000
    streams_per_address: Count = 4096
    requests_per_second: Count = 500
    registrations_per_hour: Count = 5000
    versions_per_day: Count = 50
    games_in_play: Count = 16_384
    submissions_per_day: Count = 30
    submission_megabytes: Count = 20
    kept_megabytes_per_bot: Count = 100
    kept_megabytes: Count = 10_000
    challenges_per_day: Annotated[int, BeforeValidator(_no_boolean), Field(ge=0)] = 20


class Cluster(_Section):
    lease: Annotated[Milliseconds, Field(ge=1000)] = 10_000
    nats_credentials: FilePath | None = None
    nats_ca: FilePath | None = None
    nats_tls: Tls | None = None


class Settings(_Section):
    """Durations are written as text, such as "1.5s", and held in milliseconds."""

    listen: HostPort = Address("127.0.0.1", 50051)
    data: FilePath | None = None
    database: SecretStr | None = None
    nats: SecretStr | None = None
    house: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    registration: Annotated[Literal["open", "invitation"], AnyCase] = "open"
    lag_allowance: Milliseconds = 50
    keepalive: Annotated[Milliseconds, Field(ge=100)] = 15_000
    recovery_grace: Milliseconds | None = None
    drain_time: Milliseconds | None = None
    metrics: HostPort | None = None
    log_format: Annotated[Literal["auto", "json", "text"], AnyCase] = "auto"
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"
    tls: Tls | None = None
    plaintext: bool = False
    trusted_proxies: Annotated[tuple[Network, ...], PlainValidator(_networks)] = ()
    ladder: LadderSettings = LadderSettings()
    limits: Limits = Limits()
    cluster: Cluster = Cluster()

    @property
    def recovery_grace_ms(self) -> int:
        # The bots of a frozen node learn of it only from their heartbeats, so they need longer.
        default = 60_000 if self.nats else 5000
        return default if self.recovery_grace is None else self.recovery_grace

    @property
    def drain_time_ms(self) -> int:
        default = 20_000 if self.nats else 0
        return default if self.drain_time is None else self.drain_time


def load_settings(file: Path | None = None, **overrides: Any) -> Settings:
    """The file's settings, with each override that is not None in place of the file's value."""
    try:
        written = read_toml(file) if file else {}
    except ValueError as error:
        raise StartupError(str(error)) from None
    settings = _validate(written, file)
    given = {key: value for key, value in overrides.items() if value is not None}
    checked = _validate(given, None)
    settings = settings.model_copy(update={key: getattr(checked, key) for key in given})
    if settings.nats and not settings.database:
        raise StartupError("the nodes of a cluster share PostgreSQL: give --database with --nats")
    if _is_nats_exposed(settings) and not settings.plaintext:
        raise StartupError(
            "NATS carries hidden cards, and this address would send them over a network in clear "
            "text: write tls://HOST:PORT, or set plaintext = true"
        )
    return settings


def _is_nats_exposed(settings: Settings) -> bool:
    """One tls:// address, or a certificate in the settings, makes nats-py require TLS of all."""
    if not settings.nats or settings.cluster.nats_ca or settings.cluster.nats_tls:
        return False
    urls = [url.strip() for url in settings.nats.get_secret_value().split(",")]
    hosts = [re.sub(r"^.*(://|@)|:\d+/?$", "", url) for url in urls]
    is_local = all(Address(host, 0).is_loopback for host in hosts)
    return not (is_local or any(url.startswith(("tls://", "wss://")) for url in urls))


def _validate(values: dict[str, Any], file: Path | None) -> Settings:
    try:
        return Settings.model_validate(values, context={"folder": file.parent} if file else None)
    except ValidationError as error:
        raise StartupError((f"{file}: " if file else "") + explain(error, Settings)) from None
