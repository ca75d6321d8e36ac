"""Failures that are the worker's, and never a bot's."""

import traceback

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


def trouble_of(error: Exception, on_trial: Code) -> Trouble:
    """`on_trial` is empty outside a trial."""
    if isinstance(error, LackError):
        id, output = error.code.submission_id, sendable(error.output)
        return Trouble(message=sendable(str(error)), submission_id=id, output=output)
    if isinstance(error, OSError):
        return Trouble(message=sendable(f"this machine has failed: {error.strerror or error}"))
    if isinstance(error, RunnerError):
        return Trouble(message=sendable(str(error)))
    # It counts as a lack, or a submission that sets off a bug would be tried for ever.
    traceback.print_exception(error)
    message = sendable(f"the worker has met a bug of its own: {error!r}")
    return Trouble(message=message, submission_id=on_trial.submission_id)


def sendable(text: str) -> str:
    """A bot's text may be of any length, and have surrogates, which protobuf refuses."""
    return text[-_LONGEST_TEXT:].encode(errors="replace").decode()
