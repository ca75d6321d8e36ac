"""A server that says only what a test tells it to, including what no real one says yet."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread

import grpc

from hanamikoji.v1 import play_pb2, play_pb2_grpc
from tests.starters.programs import PATIENCE_S


class Stream:
    def __init__(self, context):
        self.metadata = dict(context.invocation_metadata())
        self.inbox = SimpleQueue()
        self.outbox = SimpleQueue()

    def receive(self):
        event = self.inbox.get(timeout=PATIENCE_S)
        assert event is not None, "the stream has ended"
        return event

    def send(self, *events):
        self.outbox.put(play_pb2.PlayResponse(events=events))

    def end(self, code, message="", **trailers):
        self.outbox.put((code, message, trailers))


class ScriptedServer(play_pb2_grpc.PlayServiceServicer):
    address = ""

    def __init__(self):
        self.streams = SimpleQueue()

    def accept(self):
        return self.streams.get(timeout=PATIENCE_S)

    def Play(self, frames, context):
        stream = Stream(context)
        context.add_callback(lambda: stream.end(grpc.StatusCode.CANCELLED))
        Thread(target=_read, args=(frames, stream.inbox), daemon=True).start()
        self.streams.put(stream)
        while isinstance(item := stream.outbox.get(), play_pb2.PlayResponse):
            yield item
        context.set_code(item[0])
        context.set_details(item[1])
        context.set_trailing_metadata(tuple(item[2].items()))


def _read(frames, inbox):
    try:
        for frame in frames:
            for event in frame.events:
                inbox.put(event)
    except grpc.RpcError:
        pass  # The bot has gone.
    inbox.put(None)


@contextmanager
def scripted_server(ping_timeout_ms=None):
    """Given a timeout, it pings all the time, and drops a bot that does not answer within it."""
    script = ScriptedServer()
    pings = {
        "grpc.keepalive_time_ms": 100,
        "grpc.keepalive_timeout_ms": ping_timeout_ms,
        "grpc.http2.ping_timeout_ms": ping_timeout_ms,
        "grpc.http2.max_pings_without_data": 0,
        "grpc.http2.max_ping_strikes": 0,
    }
    with ThreadPoolExecutor(4) as threads:
        server = grpc.server(threads, options=list(pings.items()) if ping_timeout_ms else None)
        play_pb2_grpc.add_PlayServiceServicer_to_server(script, server)
        script.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            yield script
        finally:
            server.stop(None).wait()
