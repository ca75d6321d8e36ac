"""Who is calling, and whether they are within the limits."""

import hmac
import ipaddress
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple
from urllib.parse import unquote

import grpc

from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.resources import NodeResources
from hanamikoji.arena.token_bucket import TokenBucket
from hanamikoji.arena.tokens import hash_of
from hanamikoji.errors import BANNED, Code, RefusalError
from hanamikoji.rpc.routes import Access
from hanamikoji.store import bots

Context = grpc.aio.ServicerContext[Any, Any]

STREAMS_PER_BOT = 16
CONNECTS_PER_BOT_PER_MINUTE = 120
_BURST_SECONDS = 20
_RESPONSE_BYTES_PER_REQUEST = 4096
_MOST_BUCKETS = 100_000


class Identity(NamedTuple):
    """Who has made a call, and from which network address."""

    caller: Caller
    address: str
    token_hash: str


class _RateLimit:
    def __init__(self, burst: int, per_second: float, what: str, clock: FairClock) -> None:
        self._rate = burst, per_second
        self._buckets: dict[Hashable, TokenBucket] = {}
        self._what = what
        self._clock = clock

    def bucket(self, key: Hashable) -> TokenBucket:
        if key not in self._buckets:
            if len(self._buckets) >= _MOST_BUCKETS:
                self._buckets.clear()
            self._buckets[key] = TokenBucket(*self._rate, self._clock.real())
        return self._buckets[key]

    def take(self, key: Hashable) -> None:
        if not self.bucket(key).take(self._clock.real()):
            raise _over_limit(f"{self._what}: slow down")


class AccessControl:
    """Checks tokens and limits. The admin has no limits, so that a flood cannot lock them out."""

    def __init__(self, resources: NodeResources, admin_tokens: Iterable[str]) -> None:
        self._database = resources.database
        self._admin_hashes = [hash_of(token) for token in admin_tokens]
        self._limits = limits = resources.settings.limits
        rate, hourly = limits.requests_per_second, limits.registrations_per_hour
        self._requests = _RateLimit(
            rate * _BURST_SECONDS,
            rate,
            f"{rate:,} requests a second from one address",
            resources.clock,
        )
        self._registrations = _RateLimit(
            hourly,
            hourly / 3600,
            f"{hourly:,} registrations an hour from one address",
            resources.clock,
        )
        connects = CONNECTS_PER_BOT_PER_MINUTE
        self._connects = _RateLimit(
            connects, connects / 60, f"{connects} connections a minute for one bot", resources.clock
        )
        self._streams: Counter[Hashable] = Counter()

    async def authorise(self, context: Context, access: Access) -> Identity:
        address, token = _address_of(context), _token_of(context)
        token_hash = hash_of(token)
        if any(hmac.compare_digest(token_hash, admin) for admin in self._admin_hashes):
            return Identity(Caller(is_admin=True), address, token_hash)
        self._requests.take(address)
        if access is Access.REGISTRATION:
            self._registrations.take(address)
        if not token:
            if access in (Access.ANYONE, Access.REGISTRATION):
                return Identity(Caller(), address, "")
            needed = "the admin token" if access is Access.ADMIN else "a bot's token"
            raise RefusalError(
                Code.UNAUTHENTICATED, f"this needs {needed}, sent as 'authorization: Bearer TOKEN'"
            )
        bot = await self._database.read(bots.by_token, token_hash)
        if bot is None:
            raise RefusalError(
                Code.UNAUTHENTICATED,
                "this server does not know that token: it is wrong, or was replaced",
            )
        if bot.banned:
            raise RefusalError(Code.PERMISSION_DENIED, BANNED)
        if access is Access.ADMIN:
            raise RefusalError(Code.PERMISSION_DENIED, "this needs the admin token, not a bot's")
        return Identity(Caller(bot_id=bot.id), address, token_hash)

    def count_response(self, identity: Identity, response: bytes) -> None:
        """A long answer counts as several requests, since it costs as much."""
        if not identity.caller.is_admin:
            self._requests.bucket(identity.address).charge(
                len(response) // _RESPONSE_BYTES_PER_REQUEST
            )

    def count_stream(self, context: Context, identity: Identity, playing: bool = False) -> None:
        if identity.caller.is_admin:
            return
        quotas: list[tuple[Hashable, int, str]] = [
            (None, self._limits.streams, "on this server"),
            (identity.address, self._limits.streams_per_address, "from one address"),
        ]
        if playing:
            self._connects.take(identity.caller.bot_id)
            quotas.append((identity.caller.bot_id, STREAMS_PER_BOT, "for one bot"))
        for key, most, where in quotas:
            if self._streams[key] >= most:
                raise _over_limit(f"{most:,} open streams {where}: close some")
        self._streams.update(key for key, _, _ in quotas)

        # Not when the handler returns: a peer that does not read can keep the stream for longer.
        def release(_context: object) -> None:
            for key, _, _ in quotas:
                self._streams[key] -= 1
                if not self._streams[key]:
                    del self._streams[key]

        context.add_done_callback(release)  # type: ignore[arg-type]


def _over_limit(what: str) -> RefusalError:
    return RefusalError(Code.RESOURCE_EXHAUSTED, f"the limit is {what}")


def _token_of(context: Context) -> str:
    for key, value in context.invocation_metadata() or ():
        if key == "authorization" and isinstance(value, str):
            scheme, _, token = value.strip().partition(" ")
            if scheme.lower() != "bearer":
                raise RefusalError(Code.UNAUTHENTICATED, "send 'authorization: Bearer TOKEN'")
            return token.strip()
    return ""


def _address_of(context: Context) -> str:
    family, _, rest = unquote(context.peer()).partition(":")
    host = rest.rpartition(":")[0].strip("[]").partition("%")[0]
    # One IPv6 subscriber has a whole /64 to choose from.
    return str(ipaddress.ip_network(f"{host}/64", strict=False)) if family == "ipv6" else host
