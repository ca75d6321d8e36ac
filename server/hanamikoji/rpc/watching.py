"""Turns a question to the director into a stream of its changing answer."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from google.protobuf.message import Message

from hanamikoji.arena.host.heartbeat import heartbeat_message
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.errors import Code, RefusalError
from hanamikoji.rpc.turns import Turns, Work
from hanamikoji.v1.ladder_pb2 import WatchLadderResponse

_SECONDS_BETWEEN_ANSWERS = 0.25
# Nobody is told when time alone changes an answer, as by hiding a bot that has become inactive.
_LONGEST_SILENCE_SECONDS = 20

# The method, its encoded request, and whether it is the admin who asks.
_Question = tuple[str, bytes, bool]


class _Watch:
    """The latest answer to one question, for all who watch it on this node."""

    def __init__(self, node: Node, turns: Turns, topic: str, question: _Question) -> None:
        self.latest = b""
        self.watchers = 0
        self.answers = 0
        self.refusal: RefusalError | None = None
        self._news = asyncio.Event()
        self._queue = asyncio.Lock()
        self.asking = asyncio.create_task(self._keep_asking(node, turns, topic, question))

    async def wait_for_more_than(self, seen: int) -> None:
        if self.answers == seen:
            # The lock wakes watchers one by one. Thousands at once would hold up play.
            async with self._queue:
                while self.answers == seen and not self.refusal:
                    await self._news.wait()
        if self.refusal:
            raise RefusalError(self.refusal.code, self.refusal.message, self.refusal.reason)

    async def _keep_asking(self, node: Node, turns: Turns, topic: str, question: _Question) -> None:
        method, request, is_admin = question
        ask = partial(node.call_director, method, request, Caller(is_admin))
        while not self.refusal:
            changed = node.next_change(topic)
            try:
                answer = await turns.run("watches", question, ask)
            except RefusalError as refusal:
                # A watch that has begun goes on while another node takes over.
                if refusal.code is not Code.UNAVAILABLE or node.draining or not self.answers:
                    self.refusal = refusal
                    self._wake()
                await asyncio.sleep(_SECONDS_BETWEEN_ANSWERS)
                continue
            if answer != self.latest or not self.answers:
                self.latest = answer
                self.answers += 1
                self._wake()
            await asyncio.sleep(_SECONDS_BETWEEN_ANSWERS)
            await asyncio.wait([changed], timeout=_LONGEST_SILENCE_SECONDS)

    def _wake(self) -> None:
        self._news.set()
        self._news.clear()


class Watches:
    def __init__(self, node: Node, turns: Turns) -> None:
        self._node = node
        self._turns = turns
        self._watches: dict[_Question, _Watch] = {}

    @contextmanager
    def joined(self, topic: str, method: str, request: Message, caller: Caller) -> Iterator[_Watch]:
        """Watchers share one if their requests are equal."""
        question = method, request.SerializeToString(), caller.is_admin
        watch = self._watches.get(question)
        if watch is None or watch.refusal:
            watch = self._watches[question] = _Watch(self._node, self._turns, topic, question)
        watch.watchers += 1
        try:
            yield watch
        finally:
            watch.watchers -= 1
            if not watch.watchers:
                watch.asking.cancel()
                if self._watches.get(question) is watch:
                    del self._watches[question]


@dataclass
class StreamingCall:
    """What the handler of a streaming RPC works with."""

    node: Node
    caller: Caller
    in_turn: Callable[[Work[bytes]], Coroutine[Any, Any, bytes]]
    """Makes a message when the caller's limits allow, and charges the caller for it."""
    _watches: Watches

    async def changes(
        self,
        topic: str,
        method: str,
        request: Message,
        with_heartbeat: bool,
        convert: Callable[[bytes], bytes] = bytes,
    ) -> AsyncGenerator[bytes]:
        """Yields the converted answer now, and each time that it differs. A slow reader skips."""
        seen, sent = 0, None

        async def latest() -> bytes:
            nonlocal seen
            seen = watch.answers
            return convert(watch.latest)

        loop, interval_ms = asyncio.get_running_loop(), self.node.resources.settings.keepalive
        # Every watch has its heartbeat under the same field number.
        beat = WatchLadderResponse(heartbeat=heartbeat_message(interval_ms)).SerializeToString()
        beat_at = loop.time() if with_heartbeat else None
        with self._watches.joined(topic, method, request, self.caller) as watch:
            while True:
                if beat_at is not None and loop.time() >= beat_at:
                    yield beat
                    beat_at = loop.time() + interval_ms / 1000
                try:
                    async with asyncio.timeout_at(beat_at):
                        await watch.wait_for_more_than(seen)
                except TimeoutError:
                    continue
                if (message := await self.in_turn(latest)) != sent:
                    sent = message
                    yield message
