"""Waiting out the refusals that pass by themselves within seconds."""

from functools import cache
from time import monotonic, sleep

import grpc

from hanamikoji_cli.terminal.output import note
from hanamikoji_client.backoff import pauses
from hanamikoji_client.unreachable import (
    CHANGING_DIRECTOR,
    WAIT_SECONDS,
    is_changing_director,
    waiting_line,
)

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 1.0


class Wait:
    """The patience of one call. It starts at the first refusal."""

    def __init__(self) -> None:
        self._pauses = pauses(_FIRST_PAUSE, _LONGEST_PAUSE)
        self._until: float | None = None

    @property
    def has_run_out(self) -> bool:
        return self._until is not None and monotonic() >= self._until

    def sat_out(self, error: grpc.RpcError) -> bool:
        """Pauses and gives True if the call should be made again."""
        cause = _passing_cause(error)
        if cause is None:
            return False
        if self._until is None:
            self._until = monotonic() + WAIT_SECONDS
        if self.has_run_out:
            return False
        note_once(waiting_line(cause))
        sleep(next(self._pauses))
        return True


@cache
def note_once(line: str) -> None:
    """One command may make many calls, through several Remotes."""
    note(line)


def _passing_cause(error: grpc.RpcError) -> str | None:
    code, details = error.code(), error.details() or ""
    if code == grpc.StatusCode.UNAVAILABLE and is_changing_director(details):
        return CHANGING_DIRECTOR
    is_pace = details.startswith("the limit is") and details.endswith(": slow down")
    # Registrations are counted by the hour, so a wait of seconds is of no use.
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED and is_pace and "registrations" not in details:
        return details.removesuffix(": slow down")
    return None
