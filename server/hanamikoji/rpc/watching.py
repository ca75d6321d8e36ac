"""Turns a call on the director into a stream of its changing answer."""

import asyncio
from collections.abc import AsyncIterator

from google.protobuf.message import Message

from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.errors import Code, RefusalError

POLL_SECONDS = 0.25

# The latest answer to each question, shared by all who watch the same thing on the same node.
_recent: dict[tuple[str, str, bytes, bool], asyncio.Task[bytes]] = {}


async def changes(
    node: Node, method: str, request: Message, caller: Caller
) -> AsyncIterator[bytes]:
    """Yields the encoded answer now, and then each time that it differs."""
    question = request.SerializeToString()
    last = await node.call_director(method, question, caller)
    yield last
    while True:
        await asyncio.sleep(POLL_SECONDS)
        try:
            answer = await asyncio.shield(_shared_call(node, method, question, caller.is_admin))
        except RefusalError as refusal:
            if refusal.code is not Code.UNAVAILABLE or node.draining:
                raise
            continue  # Another node is taking over.
        if answer != last:
            last = answer
            yield answer


def _shared_call(node: Node, method: str, question: bytes, is_admin: bool) -> asyncio.Task[bytes]:
    key = node.id, method, question, is_admin

    def forget_soon(task: asyncio.Task[bytes]) -> None:
        if not task.cancelled():
            task.exception()  # Every watcher may have left, and then nobody else would look.
        task.get_loop().call_later(POLL_SECONDS * 0.8, _recent.pop, key)

    if key not in _recent:
        _recent[key] = asyncio.create_task(node.call_director(method, question, Caller(is_admin)))
        _recent[key].add_done_callback(forget_soon)
    return _recent[key]
