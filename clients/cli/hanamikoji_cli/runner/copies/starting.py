"""Starting copies of a bot of any kind."""

from collections.abc import Sequence

from hanamikoji_cli.runner.children import Children, cores
from hanamikoji_cli.runner.copies.copy import LOAD_SECONDS, Copy
from hanamikoji_cli.runner.copies.exec_copy import ExecCopy
from hanamikoji_cli.runner.copies.grpc_copy import GrpcCopy
from hanamikoji_cli.runner.copies.python_copy import PythonCopy
from hanamikoji_cli.runner.spec import BotSpec, Kind

_KINDS: dict[Kind, type[Copy]] = {
    Kind.HOUSE: PythonCopy,
    Kind.FILE: PythonCopy,
    Kind.EXEC: ExecCopy,
    Kind.GRPC: GrpcCopy,
}


def new_copy(
    children: Children, spec: BotSpec, load_seconds: float | None, *, has_keyboard: bool
) -> Copy:
    """It is not yet started."""
    return _KINDS[spec.kind](children, spec, load_seconds or LOAD_SECONDS, has_keyboard)


def start_copies(
    children: Children, spec: BotSpec, count: int, load_seconds: float | None
) -> Sequence[Copy]:
    """Returns when all have loaded. No more load at once than there are cores."""
    copies = [new_copy(children, spec, load_seconds, has_keyboard=count == 1) for _ in range(count)]
    for first in range(0, count, cores()):
        together = copies[first : first + cores()]
        for copy in together:
            copy.start()
        for copy in together:
            copy.wait_until_loaded()
    return copies
