"""RPCs that only the director can answer, wherever the caller is connected."""

import asyncio
from collections.abc import Callable, Coroutine
from itertools import count

import structlog

from hanamikoji.arena import messages
from hanamikoji.arena.director.director import Director
from hanamikoji.errors import STORE_AWAY, Code, RefusalError
from hanamikoji.store.database import StoreError

Answer = Callable[[Director, messages.Call], Coroutine[None, None, bytes]]

NO_DIRECTOR = "the arena is starting or changing nodes: try again in a few seconds"

log = structlog.get_logger()


def as_refusal(error: Exception) -> RefusalError:
    """What the caller may know of an error. The rest goes to the log."""
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, StoreError):
        log.warning("a request failed on the database", cause=str(error))
        return RefusalError(Code.UNAVAILABLE, STORE_AWAY)
    log.error("a request failed", exc_info=error)
    return RefusalError(Code.INTERNAL, "the server failed: its log has the cause")


class Calls:
    """Sends calls to the director and waits for their answers; on its node, answers them."""

    def __init__(self, send: messages.Send, answer: Answer) -> None:
        self._send = send
        self._answer = answer
        self._ids = count(1)
        self._open: dict[int, asyncio.Future[messages.CallEnded]] = {}

    async def make(
        self, director: str, method: str, request: bytes, caller: messages.Caller
    ) -> bytes:
        call = messages.Call(next(self._ids), method, request, caller)
        ending = self._open[call.call_id] = asyncio.get_running_loop().create_future()
        try:
            self._send(director, call)
            ended: messages.CallEnded = await ending
        finally:
            del self._open[call.call_id]
        if ended.code:
            raise RefusalError(ended.code, ended.message)
        return ended.response

    async def answer(self, director: Director, sender: str, call: messages.Call) -> None:
        try:
            self._send(sender, messages.CallEnded(call.call_id, await self._answer(director, call)))
        except Exception as error:
            refusal = as_refusal(error)
            self._send(sender, messages.CallEnded(call.call_id, b"", refusal.code, refusal.message))
            if not isinstance(error, RefusalError | StoreError):
                raise  # To the director's guard.

    def ended(self, ended: messages.CallEnded) -> None:
        ending = self._open.get(ended.call_id)
        if ending is not None and not ending.done():
            ending.set_result(ended)

    def give_up(self) -> None:
        for call_id in self._open:
            self.ended(messages.CallEnded(call_id, b"", Code.UNAVAILABLE, NO_DIRECTOR))
