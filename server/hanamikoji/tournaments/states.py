"""A tournament's states, and what can happen in each."""

from enum import Enum, StrEnum


class State(StrEnum):
    OPEN = "open"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLED = "cancelled"

    @property
    def has_ended(self) -> bool:
        return self in (State.FINISHED, State.CANCELLED)


class Event(Enum):
    """Something that happens to a tournament. The value ends the sentence that refuses it."""

    ENTER = "nobody can enter"
    WITHDRAW = "nobody can withdraw"
    START = "it cannot be started"
    PAIR = "no round can be paired"
    PAUSE = "it cannot be paused"
    RESUME = "it cannot be resumed"
    FINISH = "it cannot finish"
    CANCEL = "it cannot be cancelled"


OPEN, RUNNING, PAUSED, FINISHED, CANCELLED = State

# For each event, the states that allow it, and the state that follows. A command that has taken
# effect already is allowed again, so that a caller who lost the answer can repeat it.
TRANSITIONS = {
    Event.ENTER: {OPEN: OPEN},
    Event.WITHDRAW: {OPEN: OPEN, RUNNING: RUNNING, PAUSED: PAUSED},
    Event.START: {OPEN: RUNNING, RUNNING: RUNNING, FINISHED: FINISHED},
    Event.PAIR: {RUNNING: RUNNING},
    Event.PAUSE: {RUNNING: PAUSED, PAUSED: PAUSED},
    Event.RESUME: {PAUSED: RUNNING, RUNNING: RUNNING},
    Event.FINISH: {RUNNING: FINISHED},
    Event.CANCEL: {OPEN: CANCELLED, RUNNING: CANCELLED, PAUSED: CANCELLED, CANCELLED: CANCELLED},
}
