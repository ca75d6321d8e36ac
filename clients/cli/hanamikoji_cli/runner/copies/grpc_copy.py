"""A copy of a `grpc:` bot, for `run`.

The copy's process, `grpc_main`, starts the program and is all the arena that it can reach. So both
fit in one sandbox, with no way out but the copy's pipes.
"""

from hanamikoji_cli.runner.copies.copy import Deal, LoadError
from hanamikoji_cli.runner.copies.python_copy import PythonCopy
from hanamikoji_cli.runner.grpc_program import never_connected


class GrpcCopy(PythonCopy):
    _main = "hanamikoji_cli.runner.copies.grpc_main"

    def tell_deal(self, deal: Deal) -> None:
        self._call("on_deal", deal)

    def _where_it_is_stuck(self) -> str:
        return ""

    def _fault_of_slow_start(self) -> LoadError:
        return LoadError(str(never_connected(self._load_seconds)))
