"""Lets a `grpc:` bot reach an address with a fingerprint, which few gRPC libraries can check.

The bot connects to loopback in clear text, and its bytes go on inside TLS. The tunnel knows nothing
of gRPC, so pings, errors and reconnecting work as if it were not there.
"""

import asyncio
import logging
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from threading import Thread

from hanamikoji_client import pinning
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.connection import Address, addresses
from hanamikoji_client.unreachable import tls_fault, unreachable

_SECONDS_TO_CONNECT = 4
_CHUNK_BYTES = 1 << 16

_log_once = cache(logging.getLogger("hanamikoji_runner").warning)


@contextmanager
def tunnelled(assignment: Assignment) -> Iterator[Assignment]:
    """The assignment with a loopback port for each node, if they have a fingerprint."""
    nodes = addresses(assignment.server)
    if not nodes[0].fingerprint:
        yield assignment
        return
    with ExitStack() as stack:
        ports = {stack.enter_context(socket.create_server(("127.0.0.1", 0))): n for n in nodes}
        server = ",".join(f"127.0.0.1:{port.getsockname()[1]}" for port in ports)
        stop: Future[None] = Future()
        thread = Thread(target=asyncio.run, args=[_serve(ports, stop)], name="tunnel", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set_result, None)
        yield assignment._replace(server=server, tls_ca="")


async def _serve(ports: dict[socket.socket, Address], stop: Future[None]) -> None:
    with ExitStack() as stack:
        for port, node in ports.items():
            stack.enter_context(
                closing(await asyncio.start_server(partial(_carry, node), sock=port))
            )
        await asyncio.wrap_future(stop)


async def _carry(
    node: Address, from_bot: asyncio.StreamReader, to_bot: asyncio.StreamWriter
) -> None:
    """If either side fails, both are closed, and the bot tries again by itself."""
    try:
        with closing(to_bot):
            tcp = await asyncio.to_thread(pinning.connect, node, _SECONDS_TO_CONNECT)
            from_node, to_node = await asyncio.open_connection(
                sock=tcp,
                ssl=pinning.tls_context(),
                server_hostname="",
                ssl_handshake_timeout=_SECONDS_TO_CONNECT,
            )
            with closing(to_node):
                pinning.checked_certificate(node, to_node.get_extra_info("ssl_object"))
                await asyncio.gather(_copy(from_bot, to_node), _copy(from_node, to_bot))
    except OSError as error:
        if tls_fault(node, str(error)):
            _log_once(f"Still trying, but {unreachable([node], [str(error)])}")
    except asyncio.CancelledError:
        pass  # Before Python 3.13, asyncio would print it.


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    # asyncio sets this only on the sockets that it has made itself.
    target.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with closing(target):
        while chunk := await source.read(_CHUNK_BYTES):
            target.write(chunk)
            await target.drain()
