"""Where the server is, and channels to it."""

from __future__ import annotations

import ipaddress
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hanamikoji_client.errors import ArenaError

if TYPE_CHECKING:
    import grpc

DEFAULT_SERVER = "127.0.0.1:50051"
HEALTH_CHECK_METHOD = "/grpc.health.v1.Health/Check"

_ADDRESS = re.compile(
    r"(?P<tls>tls://)?(?P<host>\[[0-9a-f:.]+\]|[\w.-]+):(?P<port>[0-9]{1,5})", re.IGNORECASE
)

_CHANNEL_OPTIONS = (
    # A frozen or vanished server is noticed within 12 s.
    ("grpc.keepalive_time_ms", 7_000),
    ("grpc.keepalive_timeout_ms", 5_000),
    ("grpc.http2.ping_timeout_ms", 5_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A new channel must dial afresh, and not inherit another's dead connection or its backoff.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.max_receive_message_length", 64 * 1024 * 1024),
    # Left to itself, gRPC widens its window during a long export and buffers ever more of it.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1024 * 1024),
)


class Address(NamedTuple):
    """One node of an arena."""

    host: str
    port: int
    tls: bool = False

    @property
    def target(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host.strip("[]"))
        except ValueError:
            return self.host == "localhost"
        # A server that listens on 0.0.0.0 is reached on loopback too.
        return address.is_loopback or address.is_unspecified

    def __str__(self) -> str:
        return f"tls://{self.target}" if self.tls else self.target


def addresses(server: str | None = None) -> list[Address]:
    """Reads a comma-separated list: the argument, else HANAMIKOJI_SERVER, else the default."""
    listed = server or os.environ.get("HANAMIKOJI_SERVER") or DEFAULT_SERVER
    parts = [part.strip() for part in listed.split(",") if part.strip()]
    return [_parse_address(part) for part in parts or [listed]]


def _parse_address(text: str) -> Address:
    match = _ADDRESS.fullmatch(text)
    if match is None or not 0 < int(match["port"]) < 65_536:
        raise ArenaError(
            f"{text[:80]!r} is not a server address: write HOST:PORT or tls://HOST:PORT, "
            f"as in {DEFAULT_SERVER}"
        )
    return Address(match["host"].lower(), int(match["port"]), bool(match["tls"]))


def open_channel(address: Address, tls_ca: str | Path | None = None) -> grpc.Channel:
    """A certificate to trust, given here or in HANAMIKOJI_TLS_CA, implies TLS. "" means none."""
    # gRPC's own log lines would hide our one-line errors. It reads this when it is imported.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    import grpc

    options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not address.is_loopback))]
    # Without the scheme, gRPC would take a host called "unix" or "dns" for one.
    target = f"dns:///{address.target}"
    if tls_ca is None:
        tls_ca = os.environ.get("HANAMIKOJI_TLS_CA")
    if not (address.tls or tls_ca):
        return grpc.insecure_channel(target, options)
    trusted = _read_certificates(Path(tls_ca)) if tls_ca else None
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(trusted), options)


def _read_certificates(path: Path) -> bytes:
    fix = "set HANAMIKOJI_TLS_CA to the PEM file that the organiser gave you"
    try:
        pem = path.read_bytes()
    except OSError as error:
        raise ArenaError(f"cannot read {path} ({error.strerror}): {fix}") from None
    if b"-----BEGIN CERTIFICATE-----" not in pem:
        raise ArenaError(f"{path} holds no certificate: {fix}")
    return pem


def bearer(token: str) -> tuple[tuple[str, str], ...]:
    """The metadata that carries a token."""
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise ArenaError("the token has characters that no token has: copy it again")
    return (("authorization", f"Bearer {token}"),)
