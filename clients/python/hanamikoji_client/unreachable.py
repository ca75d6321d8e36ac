"""Saying why a server did not answer, from gRPC's own words."""

import ipaddress
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from hanamikoji_client.connection import Address

WAIT_SECONDS = 30.0
"""How long to wait for an arena that is changing its director: three leases, by default."""
CHANGING_DIRECTOR = "the arena is starting or changing nodes"
"""How a server's answer starts meanwhile."""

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
