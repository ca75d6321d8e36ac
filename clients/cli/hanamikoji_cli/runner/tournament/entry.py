"""A bot in a local tournament, and how its processes are run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hanamikoji_cli.runner.children import Children
from hanamikoji_cli.runner.confinement.sandbox import Limits, Sandbox
from hanamikoji_cli.runner.confinement.supervisor import SandboxSupervisor, Supervisor
from hanamikoji_cli.runner.spec import BotSpec


class Program(NamedTuple):
    """All that a table needs in order to start a bot."""

    spec: BotSpec
    version: str
    """Changes whenever its files do."""
    limits: Limits | None = None
    sandbox: Sandbox | None = None

    def supervisor(self, parent: Children) -> Supervisor:
        if self.sandbox:
            assert self.limits
            return SandboxSupervisor(parent, self.limits, self.sandbox)
        return Supervisor(parent, self.limits)


@dataclass(eq=False)
class Entry:
    """An entrant or a baseline. It gets a row whether or not it can play."""

    name: str
    is_baseline: bool = False
    id: str = ""
    """The platform's number for the student."""
    source: str = ""
    """The names of its files, or its BOT."""
    found: str = ""
    terms: str = ""
    """What it is allowed, for its feedback."""
    program: Program | None = None
    failure: str = ""
    """Why it cannot play. This is then its status."""
    failure_details: str = ""
    failure_output: str = ""

    def fail(self, stage: str, cause: object, details: str = "", output: str = "") -> None:
        self.program = None
        self.failure = f"{stage}: {cause}"
        self.failure_details, self.failure_output = details, output


def playing(entries: Sequence[Entry]) -> dict[int, Program]:
    """The programs of those that can play, by their places among the entries."""
    return {place: entry.program for place, entry in enumerate(entries) if entry.program}
