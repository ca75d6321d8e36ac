"""The server's events for a worker's slot, each encoded as a whole WorkResponse."""

from hanamikoji.v1 import play_pb2, workers_pb2
from hanamikoji.wire.splicing import nested

SlotNotice = (
    play_pb2.Heartbeat | workers_pb2.Trial | workers_pb2.HostedGame | workers_pb2.HostedGameEnd
)

_EVENTS = workers_pb2.WorkResponse.EVENTS_FIELD_NUMBER
_SEATS = workers_pb2.SlotEvent.SEAT_0_FIELD_NUMBER, workers_pb2.SlotEvent.SEAT_1_FIELD_NUMBER
_FIELD_FOR_TYPE = {
    field.message_type: field.number for field in workers_pb2.SlotEvent.DESCRIPTOR.fields
}


def slot_event(notice: SlotNotice) -> bytes:
    return nested(_EVENTS, nested(_FIELD_FOR_TYPE[notice.DESCRIPTOR], notice.SerializeToString()))


def seat_event(seat: int, event: bytes) -> bytes:
    """Takes an event as it is encoded for a Play stream."""
    return nested(_EVENTS, nested(_SEATS[seat], event))
