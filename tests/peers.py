"""Clients on the bare generated stubs, so that the server is tested apart from the SDK."""

import itertools
import queue
import threading
from contextlib import ExitStack, contextmanager

import grpc
import pytest

from hanamikoji.game.records import read_record
from hanamikoji.game.replay import replay
from hanamikoji.v1 import (
    admin_pb2_grpc,
    bots_pb2,
    bots_pb2_grpc,
    ladder_pb2,
    ladder_pb2_grpc,
    play_pb2,
    play_pb2_grpc,
    records_pb2,
    records_pb2_grpc,
    submissions_pb2_grpc,
    tournaments_pb2,
    tournaments_pb2_grpc,
)
from hanamikoji.wire.records import record_json
from tests.processes import wait_for

PATIENCE_SECONDS = 60
_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


def open_channel(address, *options):
    return grpc.insecure_channel(address, [*_OPTIONS, *options])


def bearer(token):
    return [("authorization", f"Bearer {token}")] if token else []


@contextmanager
def refused(code, *words):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == code, caught.value.details()
    for word in words:
        assert word in caught.value.details()


def check_records(games):
    for game in games:
        replay(read_record(record_json(game)))


class _Service:
    def __init__(self, stub, token):
        self._stub, self._token = stub, token

    def __getattr__(self, method):
        call = getattr(self._stub, method)
        return lambda request: call(
            request, metadata=bearer(self._token), timeout=PATIENCE_SECONDS, wait_for_ready=True
        )


class Client(ExitStack):
    """Closes the streams and bots that were started through it."""

    def __init__(self, address, token=None):
        super().__init__()
        self.address = address
        backoff = [(f"grpc.{which}_reconnect_backoff_ms", 100) for which in ("initial", "max")]
        self.channel = self.enter_context(open_channel(address, *backoff))
        self.admin = _Service(admin_pb2_grpc.AdminServiceStub(self.channel), token)
        self.bots = _Service(bots_pb2_grpc.BotServiceStub(self.channel), token)
        self.games = _Service(records_pb2_grpc.GameServiceStub(self.channel), token)
        self.ladder = _Service(ladder_pb2_grpc.LadderServiceStub(self.channel), token)
        self.submissions = _Service(submissions_pb2_grpc.SubmissionServiceStub(self.channel), token)
        self.tournaments = _Service(tournaments_pb2_grpc.TournamentServiceStub(self.channel), token)

    def client(self, token=None):
        return self.enter_context(Client(self.address, token))

    def register(self, name, **fields):
        return self.bots.RegisterBot(bots_pb2.RegisterBotRequest(name=name, **fields)).token

    def create(self, name="cup", **settings):
        patient = {"move_time_ms": 60_000, "no_show_ms": 120_000, **settings}
        request = tournaments_pb2.CreateTournamentRequest(name=name, settings=patient)
        return self.tournaments.CreateTournament(request).tournament

    def tournament(self, verb, name="cup", **fields):
        """Calls StartTournament for "Start", and so on."""
        request = getattr(tournaments_pb2, f"{verb}TournamentRequest")(tournament=name, **fields)
        return getattr(self.tournaments, f"{verb}Tournament")(request)

    def games_played(self, name="cup"):
        return self.tournament("Get", name).tournament.games_played

    def finished(self, name="cup", seconds=PATIENCE_SECONDS):
        def if_finished():
            try:
                shown = self.tournament("Get", name)
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.UNAVAILABLE, error
                return None
            return shown.tournament.state == tournaments_pb2.TOURNAMENT_STATE_FINISHED and shown

        return wait_for(if_finished, seconds)

    def export(self, **wanted):
        responses = self.games.ExportGames(records_pb2.ExportGamesRequest(filter=wanted))
        return [game for response in responses for game in response.games]

    def ladder_rows(self, **fields):
        return list(self.ladder.GetLadder(ladder_pb2.GetLadderRequest(**fields)).entries)

    def stream(self, token, **hello):
        stream = self.enter_context(Stream(self.address, token))
        stream.send(hello=hello)
        return stream

    def prompt_bot(self, token, addresses=None, **hello):
        return self.enter_context(PromptBot(addresses or [self.address], token, **hello))

    def entrants(self, *names, tournament="cup", **hello):
        return [self.prompt_bot(self.register(n), tournaments=[tournament], **hello) for n in names]


class Stream:
    """A Play stream that the test drives by hand, on a connection of its own."""

    def __init__(self, address, token, *options):
        self.seen = []
        self._frames = queue.SimpleQueue()
        self._channel = open_channel(address, *options)
        stub = play_pb2_grpc.PlayServiceStub(self._channel)
        self.responses = stub.Play(iter(self._frames.get, None), metadata=bearer(token))
        self._events = (event for frame in self.responses for event in frame.events)

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        self.close()

    def close(self):
        self._channel.close()
        self._frames.put(None)

    def send_frame(self, events):
        self._frames.put(play_pb2.PlayRequest(events=events))

    def send(self, **event):
        self.send_frame([event])

    def reply(self, decision, **choice):
        self.send(**reply_to(decision, **choice))

    def next(self, *kinds):
        """Skips to the next event of one of these kinds. With none, reads until the stream ends."""
        for event in self._events:
            self.seen.append(event)
            if (kind := event.WhichOneof("event")) in kinds:
                return getattr(event, kind)
        raise AssertionError(f"the stream ended without {kinds}")

    def play_until(self, kind):
        while isinstance(event := self.next("decision", kind), play_pb2.Decision):
            self.reply(event, action_index=0)
        return event


def reply_to(decision, **choice):
    return {"reply": {"game_id": decision.game_id, "decision_id": decision.decision_id, **choice}}


class PromptBot(threading.Thread):
    """Answers at once, reconnects to the next address, and remembers the results it was told."""

    def __init__(self, addresses, token, **hello):
        super().__init__(daemon=True)
        self.token = token
        self.told = {}
        self.welcomes = []
        self.aborted = []
        self.ended_by = None
        self.pause_seconds = 0
        self._addresses = itertools.cycle(addresses)
        self._hello = hello
        self._stream = None
        self._leaving = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_exception):
        self._leaving.set()
        while self.is_alive():
            if self._stream:
                self._stream.responses.cancel()
            self.join(0.05)

    def run(self):
        keepalive = [
            ("grpc.keepalive_time_ms", 2000),
            ("grpc.http2.ping_timeout_ms", 4000),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.min_reconnect_backoff_ms", 4000),  # Despite its name, the time to connect.
        ]
        while not self._leaving.is_set():
            try:
                with Stream(next(self._addresses), self.token, *keepalive) as self._stream:
                    self._stream.send(hello=self._hello)
                    for frame in self._stream.responses:
                        self._answer(frame)
            except grpc.RpcError as error:
                if error.code().name not in ("UNAVAILABLE", "CANCELLED", "RESOURCE_EXHAUSTED"):
                    self.ended_by = error.code().name
                    return
            self._leaving.wait(0.05)

    def _answer(self, frame):
        replies = []
        for event in frame.events:
            match event.WhichOneof("event"):
                case "decision":
                    index = event.decision.decision_id % len(event.decision.legal_actions)
                    replies.append(reply_to(event.decision, action_index=index))
                case "game_over":
                    self.told[event.game_over.game_id] = event.game_over
                case "game_aborted":
                    self.aborted.append(event.game_aborted.game_id)
                case "welcome":
                    self.welcomes.append(event.welcome)
        if replies:
            self._leaving.wait(self.pause_seconds)
            self._stream.send_frame(replies)
