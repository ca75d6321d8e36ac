"""Slots that run no code: they accept every submission, and move at random and at once."""

import asyncio
import random
from functools import partial

from hanamikoji.v1 import workers_pb2 as pb
from hanamikoji.wire.actions import action_message
from hanamikoji_runner.worker.own_referee import OwnReferee
from tests.benchmarks.bare_stream import BareStream

WORK_METHOD = "/hanamikoji.v1.WorkerService/Work"


class SimulatedSlots:
    """Lives in a Companion."""

    def __init__(self):
        self._streams = []
        self._games = 0
        self._choice = random.Random(1).choice
        self._failure = None

    async def connect(self, address, token, count, output=""):
        """`output` is what each bot prints in a trial or a game. Every second game has a fault."""
        self._output = output
        host, port = address.split(":")
        for number in range(count):
            stream = BareStream(WORK_METHOD, token, partial(self._read, number), self._fail)
            self._streams.append(stream)
            await asyncio.get_running_loop().create_connection(lambda s=stream: s, host, int(port))

    async def games(self):
        assert not self._failure, self._failure
        return self._games

    def _fail(self, why):
        self._failure = self._failure or why

    def _read(self, number, message):
        for event in pb.WorkResponse.FromString(message).events:
            for answer in self._answers(event):
                self._streams[number].send(pb.WorkRequest(**answer).SerializeToString())

    def _answers(self, event):
        match kind := event.WhichOneof("event"):
            case "heartbeat":
                yield {"heartbeat": {}}
            case "trial":
                yield {"verdict": {"accepted": True, "output": self._output}}
            case "game" if event.game.seed:
                referee, moves = OwnReferee(event.game), []
                while turn := referee.next_turn():
                    action = action_message(self._choice(turn.decision.legal_actions))
                    ids = {"game_id": turn.decision.game_id, "decision_id": turn.decision_id}
                    moves.append(pb.HostedMove(**ids, seat=turn.seat, action=action))
                    referee.play(moves[-1])
                yield {"moves": {"moves": moves}}
            case "end":
                self._games += 1
                log = {"output": self._output, "fault": "it has crashed" * (self._games % 2)}
                logs = [{"seat": seat, **log} for seat in (0, 1) if self._output]
                yield {"report": {"logs": logs}}
            case "seat_0" | "seat_1":
                for each in getattr(event, kind).events:
                    if each.HasField("game_aborted"):
                        self._fail(f"a game was aborted: {each.game_aborted.message}")
                    elif each.HasField("decision"):
                        yield {"moves": {"moves": [self._move(int(kind[-1]), each.decision)]}}

    def _move(self, seat, asked):
        action = self._choice(asked.legal_actions)
        return pb.HostedMove(
            game_id=asked.game_id, decision_id=asked.decision_id, seat=seat, action=action
        )
