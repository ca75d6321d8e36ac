"""RPCs that only the director can answer, wherever the caller is connected."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from itertools import count

import structlog

from hanamikoji.arena import messages
from hanamikoji.arena.director.director import Director
from hanamikoji.cpu_meter import CpuMeter, charge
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


@dataclass
class _OpenCall:
    ending: asyncio.Future[messages.CallEnded]
    cpu_us: int = 0


class Calls:
    """Sends calls to the director and waits for their answers; on its node, answers them."""

    def __init__(self, send: messages.Send, answer: Answer) -> None:
        self._send = send
        self._answer = answer
        self._ids = count(1)
        self._open: dict[int, _OpenCall] = {}
        self._watched: dict[str, asyncio.Future[None]] = {}

    async def make(
        self, director: str, method: str, request: bytes, caller: messages.Caller
    ) -> bytes:
        call = messages.Call(next(self._ids), method, request, caller)
        opened = self._open[call.call_id] = _OpenCall(asyncio.get_running_loop().create_future())
        try:
            self._send(director, call)
            ended = await opened.ending
        finally:
            del self._open[call.call_id]
        charge(opened.cpu_us / 1e6)
        if ended.code:
            raise RefusalError(ended.code, ended.message)
        return ended.response

    def next_change(self, director: str, topic: str) -> asyncio.Future[None]:
        """Done when the topic has changed, or the director has. It is shared: do not cancel it."""
        if topic not in self._watched:
            self._watched[topic] = asyncio.get_running_loop().create_future()
        changed = self._watched[topic]
        self._send(director, messages.Watch(topic))
        return changed

    async def answer(self, director: Director, sender: str, call: messages.Call) -> None:
        meter = CpuMeter()

        def end(response: bytes, code: Code | None = None, message: str = "") -> None:
            self._send(sender, messages.CallCost(call.call_id, int(meter.seconds * 1e6)))
            self._send(sender, messages.CallEnded(call.call_id, response, code, message))

        try:
            end(await meter.run(self._answer(director, call)))
        except Exception as error:
            refusal = as_refusal(error)
            end(b"", refusal.code, refusal.message)
            if not isinstance(error, RefusalError | StoreError):
                raise  # To the director's guard.

    def receive(self, message: messages.ToCaller) -> None:
        if isinstance(message, messages.Changed):
            if changed := self._watched.pop(message.topic, None):
                changed.set_result(None)
        elif (opened := self._open.get(message.call_id)) and not opened.ending.done():
            if isinstance(message, messages.CallCost):
                opened.cpu_us = message.cpu_us
            else:
                opened.ending.set_result(message)

    def give_up(self) -> None:
        for call_id in self._open:
            self.receive(messages.CallEnded(call_id, b"", Code.UNAVAILABLE, NO_DIRECTOR))
        for topic in list(self._watched):
            self.receive(messages.Changed(topic))
