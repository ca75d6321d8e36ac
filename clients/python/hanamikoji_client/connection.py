"""Where the server is, and channels to it."""

from __future__ import annotations

import ipaddress
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hanamikoji_client.errors import ArenaError

if TYPE_CHECKING:
    import grpc

DEFAULT_SERVER = "127.0.0.1:50051"
HEALTH_CHECK_METHOD = "/grpc.health.v1.Health/Check"
WAIT_SECONDS = 30.0
"""How long to wait for an arena that is changing its director: three leases, by default."""
CHANGING_DIRECTOR = "the arena is starting or changing nodes"
"""How a server's answer starts meanwhile."""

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

# What gRPC says of a failed handshake, and what that means. The first that matches is told.
_TLS_FAULTS = {
    "certificate has expired": (
        "its certificate, or an issuer's, has expired; ask the organiser to renew it, "
        "or correct this machine's clock"
    ),
    "certificate is not yet valid": (
        "its certificate is not valid yet; correct this machine's clock, or tell the organiser"
    ),
    "hostname verification|peer name": (
        "its certificate is for another name; write the host exactly as the organiser gave it"
    ),
    "certificate_verify_failed": (
        "its certificate is not trusted; set HANAMIKOJI_TLS_CA to the organiser's PEM file"
    ),
    "wrong_version_number": "it does not serve TLS; drop tls:// and HANAMIKOJI_TLS_CA",
}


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


def unreachable(tried: list[Address], details: Iterable[str]) -> str:
    """One line for a server that did not answer, given what gRPC said of each address."""
    said = "\n".join(details).lower()
    faults = [tls_fault(said), *(proxy_fault(node, said) for node in tried)]
    if is_changing_director(said):
        fix = "it answers, but its arena has no director; try again later, or tell the organiser"
    elif fault := next(filter(None, faults), None):
        fix = fault
    elif re.search(r"handshake \w* ?failed", said):
        fix = (
            "it could not complete the TLS handshake; if it serves without TLS, drop tls:// and "
            "HANAMIKOJI_TLS_CA, or else ask the organiser whether its key is RSA, P-256 or P-384"
        )
    elif "socket closed" in said or "reset by peer" in said or "end of tcp" in said:
        fix = "it closed the connection; if it serves TLS, write tls://HOST:PORT"
    else:
        fix = "start one with 'hanamikoji serve', or set --server or HANAMIKOJI_SERVER"
    return f"cannot reach a server at {', '.join(map(str, tried))}: {fix}"


def is_changing_director(details: str) -> bool:
    return CHANGING_DIRECTOR in details


def waiting_line(cause: str) -> str:
    return f"Waiting up to {WAIT_SECONDS:.0f} s, because {cause}."


def tls_fault(details: str) -> str | None:
    """The cause and the fix, if gRPC's words show one that trying again will not mend."""
    found = (fix for words, fix in _TLS_FAULTS.items() if re.search(words, details.lower()))
    return next(found, None)


def proxy_fault(address: Address, details: str) -> str | None:
    """The cause and the fix, if gRPC has tried this address through a proxy."""
    variable = _first_set("grpc_proxy", "https_proxy", "http_proxy")
    exceptions = _first_set("no_grpc_proxy", "no_proxy") or "no_proxy"
    url = os.environ[variable] if variable else ""
    # gRPC ignores a proxy with any other scheme, or with none.
    if not url.startswith("http://") or address.is_loopback:
        return None
    host = address.host.strip("[]")
    if any(_covers(entry, host) for entry in os.environ.get(exceptions, "").split(",") if entry):
        return None
    # However it is written, a password comes before the last "@". gRPC's words could hold some.
    proxy = url.removeprefix("http://").rpartition("@")[2].partition("/")[0]
    said = details.lower()
    if status := re.search(r"proxy returned response code (\d+)", said):
        cause = f"refused the connection with HTTP status {status[1]}"
    elif "failed to connect to remote host" in said or "resolv" in said:
        cause = "cannot be reached"
    else:
        cause = "brought no answer from the server"
    return (
        f"the proxy {proxy}, set in {variable}, {cause}; to connect without it, add {host} to "
        f"{exceptions}, or else check the proxy and the server's address"
    )


def _first_set(*variables: str) -> str | None:
    return next((name for name in variables if name in os.environ), None)


def _covers(exception: str, host: str) -> bool:
    """As gRPC reads an entry of no_proxy: the end of a name, or a network."""
    exception = exception.strip().lower()
    with suppress(ValueError):
        if "/" in exception:
            return ipaddress.ip_address(host) in ipaddress.ip_network(exception, strict=False)
    return host.endswith(exception)
