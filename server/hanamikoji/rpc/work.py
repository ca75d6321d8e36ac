"""WorkerService: carries messages between a worker's slot and the host."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc

from hanamikoji.arena.host.host import Host
from hanamikoji.arena.host.slots import SlotStream
from hanamikoji.arena.node import Node
from hanamikoji.errors import Code, RefusalError
from hanamikoji.rpc.access_control import AccessControl
from hanamikoji.rpc.identity import Context
from hanamikoji.rpc.play import require_open
from hanamikoji.rpc.routes import Access, parse
from hanamikoji.v1.workers_pb2 import WorkRequest


async def work(node: Node, access_control: AccessControl, context: Context) -> None:
    """Returns when the slot closes its side. Raises RefusalError if we end it."""
    require_open(node)
    identity, caller = await access_control.admit_stream(context, Access.WORKER)
    if not caller.is_worker:
        raise RefusalError(
            Code.PERMISSION_DENIED,
            "this needs a worker's token, not an admin's: see 'hanamikoji admin add-worker'",
        )
    require_open(node)
    slot = node.host.open_slot(identity.token_hash)
    reader = asyncio.create_task(_read(node.host, slot, context))
    writer = asyncio.create_task(_write(slot, context))
    try:
        ends: list[asyncio.Future[Any]] = [slot.stream.ended, reader, writer]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        reader.cancel()
        writer.cancel()
        node.host.close_slot(slot)
    if slot.stream.ended.done():
        raise slot.stream.ended.result()


async def _read(host: Host, slot: SlotStream, context: Context) -> None:
    try:
        while (request := await context.read()) is not grpc.aio.EOF:
            host.slot_says(slot, parse(WorkRequest, request))
    except grpc.aio.BaseError:
        pass  # The peer has gone.
    except RefusalError as refusal:
        slot.stream.end(refusal.code, refusal.message)


async def _write(slot: SlotStream, context: Context) -> None:
    with suppress(grpc.aio.BaseError, asyncio.InvalidStateError):  # The peer has gone.
        while True:
            await context.write(await slot.stream.next_frame())
