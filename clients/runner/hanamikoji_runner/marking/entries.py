"""The bots of a run, each with a valid name of its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from hanamikoji.names import MAX_NAME, folded
from hanamikoji.phrases import some_of
from hanamikoji_runner.marking.submissions import Submission
from hanamikoji_runner.program import Program, nearest_name


@dataclass(eq=False)
class Entry:
    """An entrant or a baseline. It gets a row whether or not it can play."""

    name: str
    given: Program | Submission
    source: str
    """The names of its files, or its BOT."""
    is_baseline: bool = False
    id: str = ""
    """The platform's number for the student."""
    found: str = ""
    terms: str = ""
    """What it is allowed, for its feedback."""
    program: Program | None = None
    """Once it is built, and for as long as it can play."""
    reuse_key: str = ""
    failure: str = ""
    """Why it cannot play. This is then its status."""
    failure_details: str = ""
    failure_output: str = ""

    def fail(self, stage: str, cause: object, details: str = "", output: str = "") -> None:
        self.program = None
        self.failure = f"{stage}: {cause}"
        self.failure_details, self.failure_output = details, output


def named_entries(
    baselines: Sequence[tuple[str, Program]],
    bots: Sequence[tuple[str, Program]],
    submissions: Sequence[Submission],
) -> list[Entry]:
    """In the order given. A BOT comes with its text. Namesakes get their ids, or else numbers."""
    entries = [Entry(program.name, program, text, is_baseline=True) for text, program in baselines]
    entries += [Entry(program.name, program, text) for text, program in bots]
    for each in submissions:
        files = some_of([path.name for path in each.parts])
        entries.append(Entry(nearest_name(each.who), each, files, id=each.id))
    uses = Counter(folded(entry.name) for entry in entries)
    taken: set[str] = set()
    for entry in entries:
        stem = entry.name
        suffix = f"-{entry.id[-12:]}" if entry.id and uses[folded(stem)] > 1 else ""
        endings = (suffix + (f"-{n}" if n > 1 else "") for n in count(1))
        options = (stem[: MAX_NAME - len(ending)].rstrip() + ending for ending in endings)
        entry.name = next(option for option in options if folded(option) not in taken)
        taken.add(folded(entry.name))
    return entries
