"""Starting copies of any bot that runs as copies."""

from collections.abc import Sequence

from hanamikoji_cli.runner.children import Children, cores
from hanamikoji_cli.runner.copies.copy import LOAD_SECONDS, Copy
from hanamikoji_cli.runner.copies.exec_copy import ExecCopy
from hanamikoji_cli.runner.copies.python_copy import PythonCopy
from hanamikoji_cli.runner.spec import BotSpec, Kind


def start_copies(
    children: Children, spec: BotSpec, count: int, load_seconds: float | None
) -> Sequence[Copy]:
    """Returns when all have loaded. No more load at once than there are cores."""
    kind = ExecCopy if spec.kind is Kind.EXEC else PythonCopy
    limit = LOAD_SECONDS if load_seconds is None else load_seconds
    copies = [kind(children, spec, limit, has_keyboard=count == 1) for _ in range(count)]
    for first in range(0, count, cores()):
        together = copies[first : first + cores()]
        for copy in together:
            copy.start()
        for copy in together:
            copy.wait_until_loaded()
    return copies
