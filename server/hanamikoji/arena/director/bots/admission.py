"""The streams that have said hello, and whether each may be let in."""

from collections.abc import Iterator
from contextlib import contextmanager

from hanamikoji.arena import messages
from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.errors import BANNED, STORE_AWAY, TOKEN_REPLACED, Code, RefusalError
from hanamikoji.store.database import StoreError


class Admission:
    def __init__(self, send: messages.Send) -> None:
        self.waiting: dict[tuple[str, int], messages.Joined] = {}
        """By host and stream id, the hello of each stream that has neither closed nor got in."""
        self.leaving: dict[tuple[str, int], messages.Leaving] = {}
        """The same for each open stream's Leave, which may come before the stream has got in."""
        self._send = send

    def is_waiting(self, host: str, hello: messages.Joined) -> bool:
        return self.waiting.get((host, hello.stream_id)) is hello

    def stream_closed(self, host: str, stream_id: int) -> None:
        self.waiting.pop((host, stream_id), None)
        self.leaving.pop((host, stream_id), None)

    def host_lost(self, host: str) -> None:
        self.waiting = {key: hello for key, hello in self.waiting.items() if key[0] != host}
        self.leaving = {key: asked for key, asked in self.leaving.items() if key[0] != host}

    @contextmanager
    def deciding(self, host: str, hello: messages.Joined) -> Iterator[None]:
        """Ends the stream if the block refuses it. Either way, it is then no longer waiting."""
        try:
            yield
        except RefusalError as refusal:
            self._send(host, messages.Dismiss(hello.stream_id, refusal.code, refusal.message))
        except StoreError:
            self._send(host, messages.Dismiss(hello.stream_id, Code.UNAVAILABLE, STORE_AWAY))
        if self.is_waiting(host, hello):
            del self.waiting[host, hello.stream_id]

    def check(self, bot: LiveBot, host: str, hello: messages.Joined) -> bool:
        """False if the stream has closed, or may have. Raises RefusalError if it is refused."""
        if not self.is_waiting(host, hello):
            return False
        # The host checked these too, but the admin may have acted since.
        if bot.stored.token_hash != hello.token_hash:
            raise RefusalError(Code.UNAUTHENTICATED, TOKEN_REPLACED)
        if bot.stored.banned:
            raise RefusalError(Code.PERMISSION_DENIED, BANNED)
        current = bot.connection
        if current and hello.carried_over:
            # Either stream may be dead. If this one is alive, its bot will connect again.
            raise RefusalError(Code.UNAVAILABLE, "the arena has been reorganised: connect again")
        # Hellos from two hosts can arrive in either order. An old one must not replace the live
        # stream, since a bot that is replaced stops for good. So ask the host if it is still open.
        if current and current.host != host:
            rival = f"{current.host}/{current.hello.stream_id}"
            if rival != hello.outlived:
                self._send(host, messages.Confirm(hello.stream_id, rival))
                return False
        return True
