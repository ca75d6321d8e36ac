"""The entrants and baselines of a run, each with a unique name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from hanamikoji.names import MAX_NAME, folded
from hanamikoji.phrases import some_of
from hanamikoji_runner.marking.settings import RunSettings
from hanamikoji_runner.program import Kind, Program, nearest_name
from hanamikoji_runner.submission.finding import FoundBot
from hanamikoji_runner.submission.hints import missing_file_hint
from hanamikoji_runner.submission.submission import Submission

# No vowels, so that an alias never spells a word, and no characters that are easy to confuse.
_ALIAS_CHARACTERS = "BCDFGHJKMNPQRTVWXZ234679"
_ALIAS_LENGTH = 5


@dataclass(eq=False)
class Entry:
    """An entrant or a baseline. It gets a row in the results even if it cannot play."""

    name: str
    given: Program | Submission
    source: str
    """The names of its files, or its BOT."""
    is_baseline: bool = False
    alias: str = ""
    """The name under which other bots see a student."""
    public_name: str = ""
    """Its name on the pages, and in other students' feedback."""
    found: FoundBot | None = None
    text_hashes: frozenset[str] = frozenset()
    """Of the files that were found, to compare with those of other entries."""
    salt: str = ""
    """Changes the deals for work that arrives after a complete run, since those deals are known."""
    program: Program | None = None
    """Set by the build. None if the entry cannot play."""
    reuse_key: str = ""
    failure: str = ""
    """Why it cannot play. This is then its status."""
    failure_details: str = ""
    failure_output: str = ""

    @property
    def student(self) -> Submission | None:
        return self.given if isinstance(self.given, Submission) and not self.is_baseline else None

    @property
    def id(self) -> str:
        """The student's id on the course site."""
        return " ".join(self.student.ids) if self.student else ""

    def fail(self, stage: str, cause: object, details: str = "", output: str = "") -> None:
        self.program = None
        self.failure = f"{stage}: {cause}{self.hint(str(cause), output)}"
        self.failure_details, self.failure_output = details, output

    def hint(self, cause: str, output: str) -> str:
        return missing_file_hint(self.found, cause, output) if self.found else ""


def named_entries(
    baselines: Sequence[tuple[str, Program]],
    bots: Sequence[tuple[str, Program]],
    submissions: Sequence[Submission],
) -> list[Entry]:
    """Keeps the order. Each BOT comes with its argument. Equal names get an id or a number."""
    entries = [Entry(bot.name, _given(bot), text, is_baseline=True) for text, bot in baselines]
    entries += [Entry(bot.name, bot, text) for text, bot in bots]
    for each in submissions:
        entries.append(Entry(nearest_name(each.who), each, some_of([p.name for p in each.parts])))
    uses = Counter(folded(entry.name) for entry in entries)
    taken: set[str] = set()
    for entry in entries:
        stem = entry.name
        has_id = entry.id and uses[folded(stem)] > 1
        suffix = f"-{nearest_name(entry.id[-12:])}" if has_id else ""
        endings = (suffix + (f"-{n}" if n > 1 else "") for n in count(1))
        options = (_with_ending(stem, ending) for ending in endings)
        entry.name = entry.public_name = next(o for o in options if folded(o) not in taken)
        taken.add(folded(entry.name))
    return entries


def give_aliases(entries: Sequence[Entry], run: RunSettings, *, shows_real_names: bool) -> None:
    """The same seed gives a student the same alias. No public name has a student's id."""
    taken = {folded(entry.name) for entry in entries}
    for entry in entries:
        if student := entry.student:
            codes = (_code(run.secret("alias", entry.id or entry.name, n)) for n in count())
            code = next(each for each in codes if folded(f"Bot {each}") not in taken)
            entry.alias = entry.public_name = f"Bot {code}"
            taken.add(folded(entry.alias))
            name = nearest_name(student.who)
            if shows_real_names and not {*student.ids}.intersection(name.split()):
                entry.public_name = name if name == entry.name else _with_ending(name, f" {code}")


def _given(bot: Program) -> Program | Submission:
    return Submission.of_argument(bot.command[0], bot.name) if bot.kind is Kind.ARCHIVE else bot


def _with_ending(stem: str, ending: str) -> str:
    return stem[: MAX_NAME - len(ending)].rstrip() + ending


def _code(secret: bytes) -> str:
    return "".join(_ALIAS_CHARACTERS[n % len(_ALIAS_CHARACTERS)] for n in secret[:_ALIAS_LENGTH])
