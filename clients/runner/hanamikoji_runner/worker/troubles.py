"""Failures that are the worker's, and never a bot's."""

from hanamikoji.v1.workers_pb2 import Code, Trouble
from hanamikoji_client.errors import Fault
from hanamikoji_runner.errors import RunnerError
from hanamikoji_runner.processes.children import Children

_LONGEST_TEXT = 16_000
_SECONDS_BEFORE_BLAME = 0.25


class LackError(RunnerError):
    """This worker cannot run one submission, though another worker might."""

    def __init__(self, code: Code, fault: Fault, preface: str = "") -> None:
        super().__init__(f"{preface}{fault}")
        self.code = code
        self.output = fault.details


def check_not_dying(children: Children) -> None:
    """Before a bot is blamed. A machine that shuts down may end its process just before ours."""
    children.stopping.wait(_SECONDS_BEFORE_BLAME)
    children.check_not_stopping()


def trouble_of(error: RunnerError | OSError) -> Trouble:
    if isinstance(error, LackError):
        id, output = error.code.submission_id, sendable(error.output)
        return Trouble(message=sendable(str(error)), submission_id=id, output=output)
    if isinstance(error, OSError):
        return Trouble(message=sendable(f"this machine has failed: {error.strerror or error}"))
    return Trouble(message=sendable(str(error)))


def sendable(text: str) -> str:
    """A bot's text may be of any length, and have surrogates, which protobuf refuses."""
    return text[-_LONGEST_TEXT:].encode(errors="replace").decode()
