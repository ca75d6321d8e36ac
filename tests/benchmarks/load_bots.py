"""Bots that cost as little as a bot can, and time the server from their side.

Each has its own connection and plays uniformly random moves. The two bots of a game are always in
one process, so one clock sees both ends of a move.

The *added delay* of a move runs from just before a bot hands its reply to gRPC until the next
decision of that game has been read, by whichever bot it is for. With a perfect server it would be
zero. It includes loopback and any wait in this process, so it is an upper bound on the server's
share. A game's last move has no next decision: the time until both bots have read its result,
which includes the commit to disk, is the *result delay*.
"""

import asyncio
import random
import time
from array import array
from dataclasses import dataclass, field

import grpc

from hanamikoji.v1 import game_pb2, play_pb2, play_pb2_grpc

# Without its own pool, each channel would share one connection with all the others.
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]

_CONNECTING_AT_ONCE = 50
_FORFEITS = (
    game_pb2.TERMINATION_TIMEOUT,
    game_pb2.TERMINATION_ABANDONED,
    game_pb2.TERMINATION_ILLEGAL_ACTION,
)


@dataclass
class Tally:
    decisions: int = 0
    seats_dealt: int = 0
    games: int = 0
    forfeits: int = 0


@dataclass
class Delays:
    """In seconds."""

    added: array = field(default_factory=lambda: array("d"))
    result: array = field(default_factory=lambda: array("d"))
    thought: float = 0
    charged: float = 0
    """What the bots' banks lost for that thought."""


def percentile(delays, percent):
    assert delays, "no move was made, so there is no delay to report"
    return sorted(delays)[min(len(delays) * percent // 100, len(delays) - 1)]


class LoadBots:
    """Lives in a Companion."""

    def __init__(self):
        self._tally = Tally()
        self._delays = Delays()
        self._replied_at = {}
        self._told_to_one = set()
        self._random = random.Random(1).random
        self._may_reply = asyncio.Event()
        self._may_reply.set()
        self._bots = []

    async def connect(self, addresses, tokens, tournament, games_each, think):
        """`think` is the least and most seconds for a decision, or None to answer at once."""
        assert games_each == 1 or not think, "a bot that thinks does not read meanwhile"
        hello = {"tournaments": [tournament], "max_concurrent_games": games_each}
        door = asyncio.Semaphore(_CONNECTING_AT_ONCE)

        async def join(address, token):
            async with door:
                channel = grpc.aio.insecure_channel(address, CHANNEL_OPTIONS)
                stub = play_pb2_grpc.PlayServiceStub(channel)
                call = stub.Play(metadata=[("authorization", f"Bearer {token}")])
                await call.write(play_pb2.PlayRequest(events=[{"hello": hello}]))
                assert (await call.read()).events[0].HasField("welcome")
            self._bots.append(asyncio.create_task(self._play(channel, call, think)))

        await asyncio.gather(
            *(join(addresses[place % len(addresses)], token) for place, token in enumerate(tokens))
        )

    async def tally(self):
        for bot in self._bots:
            if bot.done():
                bot.result()
        return self._tally

    async def take_delays(self):
        """Those that have ended since the last call."""
        delays, self._delays = self._delays, Delays()
        return delays

    async def hold_replies(self):
        self._may_reply.clear()

    async def release_replies(self):
        self._may_reply.set()

    async def _play(self, channel, call, think):
        last, thought = play_pb2.Decision(), 0
        async with channel:
            while (frame := await call.read()) is not grpc.aio.EOF:
                request = self._answer(frame, read_at := time.perf_counter())
                if not request.events:
                    continue
                if think:
                    decision = frame.events[-1].decision
                    if decision.game_id == last.game_id:
                        self._delays.thought += thought
                        self._delays.charged += (last.bank_left_ms - decision.bank_left_ms) / 1000
                    await asyncio.sleep(think[0] + self._random() * (think[1] - think[0]))
                    last, thought = decision, time.perf_counter() - read_at
                await self._may_reply.wait()
                now = time.perf_counter()
                for event in request.events:
                    self._replied_at[event.reply.game_id] = now
                self._tally.decisions += len(request.events)
                await call.write(request)
        raise AssertionError("the server ended a bot's stream")

    def _answer(self, frame, now):
        request = play_pb2.PlayRequest()
        for event in frame.events:
            match event.WhichOneof("event"):
                case "decision":
                    decision, reply = event.decision, request.events.add().reply
                    reply.game_id = game_id = decision.game_id
                    reply.decision_id = decision.decision_id
                    reply.action_index = int(self._random() * len(decision.legal_actions))
                    if replied_at := self._replied_at.pop(game_id, None):
                        self._delays.added.append(now - replied_at)
                case "game_started":
                    self._tally.seats_dealt += 1
                case "game_over":
                    self._count_result(event.game_over, now)
                case "game_aborted":
                    raise AssertionError(f"a game was aborted: {event.game_aborted.message}")
        return request

    def _count_result(self, over, now):
        if over.game_id in self._told_to_one:
            self._told_to_one.remove(over.game_id)
            self._tally.games += 1
            self._tally.forfeits += over.termination in _FORFEITS
            if replied_at := self._replied_at.pop(over.game_id, None):
                self._delays.result.append(now - replied_at)
        else:
            self._told_to_one.add(over.game_id)
