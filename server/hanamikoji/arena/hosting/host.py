"""This node's streams, seats and tables."""

from dataclasses import replace
from itertools import count

from hanamikoji.arena import messages
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.hosting import relay
from hanamikoji.arena.hosting.early_post import EarlyPost
from hanamikoji.arena.hosting.replies import stale_event
from hanamikoji.arena.hosting.seat import Guest, LocalSeat, Seat, TableSide
from hanamikoji.arena.hosting.stream import Stream
from hanamikoji.arena.hosting.table import Table
from hanamikoji.v1 import play_pb2


class Host:
    def __init__(self, clock: FairClock, send: messages.Send) -> None:
        self.address = ""
        self.director = ""
        self.streams: dict[int, Stream] = {}
        self.tables: dict[str, Table] = {}
        self.stream_ids = count(1)
        self._clock = clock
        self._send = send
        self._guests: dict[int, Guest] = {}
        self._relayed_seats: dict[tuple[str, int], LocalSeat] = {}
        self._early_post = EarlyPost()

    @property
    def is_idle(self) -> bool:
        return not (self.streams or self.tables or self._relayed_seats)

    # What a stream's reader calls.

    def connect(self, stream: Stream, hello: messages.Joined) -> None:
        stream.hello = hello
        self.streams[hello.stream_id] = stream
        self._guest(hello.bot_id).begin_waiting(stream)
        self._send(self.director, hello)

    def disconnect(self, stream: Stream) -> None:
        del self.streams[stream.hello.stream_id]
        self._detach(stream)
        self._send(self.director, messages.Left(stream.hello.stream_id, stream.hello.bot_id))

    def reply(self, stream: Stream, reply: play_pb2.Reply) -> bool:
        """Says whether the reply was awaited."""
        seat = self._seat_of(stream, reply.game_id)
        if seat is None:
            stream.send(stale_event(reply.game_id, reply.decision_id))
            return False
        return seat.reply(reply)

    def resign(self, stream: Stream, game_id: str) -> bool:
        """Says whether the bot had such a game."""
        seat = self._seat_of(stream, game_id)
        if seat is None:
            stream.send(stale_event(game_id, 0))
            return False
        seat.resign()
        return True

    # What the node calls.

    def check_clocks(self) -> None:
        now, guests = self._clock.now(), self._guests
        for seat in [s for g in guests.values() for s in g.seats.values() if s.safe_until < now]:
            seat.check_time()
        for bot_id in [b for b, g in guests.items() if not (g.stream or g.seats or g.arriving)]:
            del guests[bot_id]

    def drop_games(self) -> None:
        self.tables.clear()
        self._relayed_seats.clear()
        self._early_post = EarlyPost()
        for guest in self._guests.values():
            guest.seats.clear()

    def report_streams(self) -> None:
        """Tells a director that knows nothing of us. Its welcome tells the bots what is left."""
        for stream in self.streams.values():
            if not stream.ended.done():
                self._send(self.director, replace(stream.hello, carried_over=stream.admitted))

    def receive(self, sender: str, message: messages.ToHost) -> None:
        match message:
            case messages.Relayed():
                self._receive_relayed(sender, message)
            case messages.Notify():
                if stream := self.streams.get(message.stream_id):
                    stream.send(message.event)
            case messages.Deal():
                self.tables[message.game_id] = Table(message, self._open_seat, self._finished)
            case messages.Announced():
                for letter in self._early_post.release(message):
                    self._receive_relayed(*letter)
            case messages.Admit():
                if (stream := self.streams.get(message.stream_id)) and not stream.ended.done():
                    self._admit(stream, message.event)
            case messages.Confirm():
                if (stream := self.streams.get(message.stream_id)) and not stream.ended.done():
                    self._send(self.director, replace(stream.hello, outlived=message.rival))
            case messages.Dismiss():
                if stream := self.streams.get(message.stream_id):
                    self._detach(stream)
                    stream.end(message.code, message.message)
            case messages.Reseat():
                if table := self.tables.get(message.game_id):
                    table.move_seat(message.seat, message.host)
            case messages.Abort():
                if table := self.tables.pop(message.game_id, None):
                    table.close()
            case messages.HostLost():
                for key, seat in list(self._relayed_seats.items()):
                    if (
                        isinstance(seat.table, relay.RemoteTable)
                        and seat.table.host == message.host
                    ):
                        self._relayed_seats.pop(key).close()

    def _receive_relayed(self, sender: str, message: messages.ToSeat | messages.ToTable) -> None:
        key = message.game_id, message.seat
        if isinstance(message, messages.ToTable):
            if table := self.tables.get(message.game_id):
                relay.pass_to_table(message, table)
        elif self._early_post.holds(sender, message):
            return
        elif isinstance(message, messages.OpenSeat):
            far_table = relay.RemoteTable(self._send, sender, message.game_id)
            self._relayed_seats[key] = LocalSeat(self._guest(message.bot_id), *key, far_table)
        elif seat := self._relayed_seats.get(key):
            relay.pass_to_seat(message, seat)
            if isinstance(message, messages.Recall | messages.CloseSeat):
                del self._relayed_seats[key]

    def _open_seat(self, deal: messages.Deal, seat: int, table: TableSide) -> Seat:
        host, bot_id = deal.hosts[seat], deal.bot_ids[seat]
        if host == self.address:
            return LocalSeat(self._guest(bot_id), deal.game_id, seat, table)
        self._send(host, messages.OpenSeat(deal.game_id, seat, bot_id, deal.serial))
        return relay.RemoteSeat(self._send, host, deal.game_id, seat)

    def _finished(self, finished: messages.Finished) -> None:
        del self.tables[finished.game_id]
        self._send(self.director, finished)

    def _guest(self, bot_id: int) -> Guest:
        guest = self._guests.get(bot_id)
        if guest is None:
            guest = self._guests[bot_id] = Guest(self._clock)
        return guest

    def _seat_of(self, stream: Stream, game_id: str) -> LocalSeat | None:
        guest = self._guests.get(stream.hello.bot_id)
        return guest.seats.get(game_id) if guest and guest.stream is stream else None

    def _admit(self, stream: Stream, welcome: bytes) -> None:
        guest = self._guest(stream.hello.bot_id)
        guest.end_waiting(stream)
        guest.stream = stream
        stream.admitted = True
        stream.send(welcome)
        for seat in guest.seats.values():
            seat.repeat_decision()

    def _detach(self, stream: Stream) -> None:
        guest = self._guest(stream.hello.bot_id)
        guest.end_waiting(stream)
        if guest.stream is stream:
            guest.stream = None
