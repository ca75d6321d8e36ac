"""A gRPC server that passes every call on, and shows the Play stream to a checker."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from threading import Lock

import grpc
from google.protobuf.message import DecodeError

from hanamikoji.v1 import play_pb2
from hanamikoji_cli.protocol_check.checker import ProtocolChecker
from hanamikoji_client.channels import open_channel
from hanamikoji_client.connection import addresses
from hanamikoji_client.stream.link import FATAL_CODES
from hanamikoji_client.stream.transport import PLAY_METHOD
from hanamikoji_runner.players.grpc_main import LOOPBACK_SERVER_OPTIONS


class _Proxy(grpc.GenericRpcHandler):
    def __init__(self, upstream: grpc.Channel, checker: ProtocolChecker) -> None:
        self._upstream = upstream
        self._checker = checker
        self._lock = Lock()

    def service(
        self, handler_call_details: grpc.HandlerCallDetails
    ) -> "grpc.RpcMethodHandler[bytes, bytes]":
        # On the wire, every kind of call is a stream each way.
        forward = partial(self._forward, handler_call_details.method)
        return grpc.stream_stream_rpc_method_handler(forward)

    def _forward(
        self, method: str, requests: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        playing = method == PLAY_METHOD
        token = tuple((k, v) for k, v in context.invocation_metadata() if k == "authorization")
        invoke: grpc.StreamStreamMultiCallable[bytes, bytes] = self._upstream.stream_stream(method)
        call = invoke(self._checked(requests) if playing else requests, metadata=token)
        context.add_callback(call.cancel)  # type: ignore[arg-type]
        try:
            for response in call:
                is_last = False
                if playing:
                    response, is_last = self._checked_response(response)
                if is_last:
                    call.cancel()  # First, so that the reply to this frame is lost.
                    yield response
                    context.abort(
                        grpc.StatusCode.UNAVAILABLE, "check dropped this stream on purpose"
                    )
                yield response
        except grpc.RpcError as error:
            if playing and error.code().name in FATAL_CODES:
                self._checker.refused(error.details() or error.code().name)
            context.abort(error.code(), error.details() or "")

    def _checked(self, requests: Iterator[bytes]) -> Iterator[bytes]:
        with suppress(grpc.RpcError):  # The bot has hung up.
            for request in requests:
                try:
                    frame = play_pb2.PlayRequest.FromString(request)
                except DecodeError:
                    self._checker.refused("a frame is not a PlayRequest")
                    return
                with self._lock:
                    frame = self._checker.to_server(frame)
                yield frame.SerializeToString()

    def _checked_response(self, response: bytes) -> tuple[bytes, bool]:
        """The frame to pass on, and whether to drop the stream after it."""
        frame = play_pb2.PlayResponse.FromString(response)
        with self._lock:
            is_last = self._checker.to_bot(frame)
        return frame.SerializeToString(), is_last


@contextmanager
def proxy(server: str, checker: ProtocolChecker) -> Iterator[str]:
    """Gives the address that the bot is to connect to."""
    with (
        ThreadPoolExecutor(max_workers=16) as threads,
        open_channel(addresses(server)[0], tls_ca="") as upstream,
    ):
        front = grpc.server(threads, [_Proxy(upstream, checker)], options=LOOPBACK_SERVER_OPTIONS)
        port = front.add_insecure_port("127.0.0.1:0")
        front.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            front.stop(grace=None).wait()
