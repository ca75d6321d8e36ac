"""Building a new submission, and playing it as `check` does."""

from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.v1.workers_pb2 import Trial, Verdict
from hanamikoji_client.errors import Fault
from hanamikoji_runner.check import Check
from hanamikoji_runner.engine import Conditions
from hanamikoji_runner.processes.children import Children
from hanamikoji_runner.submission.single import UnsharedFault
from hanamikoji_runner.worker.cache import Cache
from hanamikoji_runner.worker.link import Link
from hanamikoji_runner.worker.troubles import LackError, check_not_dying, sendable


def verdict_of(
    trial: Trial, link: Link, cache: Cache, children: Children, load_seconds: float
) -> Verdict:
    """Raises RunnerError or OSError for a trouble of ours."""
    code, clock = trial.code, trial.time_control
    conditions = Conditions(
        "trial", clock.move_time_ms, clock.bank_ms, DEFAULT_MAX_ROUNDS, load_seconds
    )
    try:
        built = cache.built(code, link.parts_of(code), children)
        Check().play_built(built, conditions, lambda _: children.check_not_stopping())
    except UnsharedFault as fault:
        raise LackError(code, fault) from None
    except Fault as fault:
        check_not_dying(children)
        return Verdict(summary=sendable(str(fault)), output=sendable(fault.details))
    summary, output = sendable(str(built.found)), sendable(built.output)
    return Verdict(accepted=True, summary=summary, output=output, setup=cache.setup)
