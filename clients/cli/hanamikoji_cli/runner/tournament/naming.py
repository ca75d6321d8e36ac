"""Making the entries, each with a valid name of its own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import count, dropwhile

from hanamikoji.names import MAX_NAME, fits_in_a_name, folded
from hanamikoji_cli.inputs.submissions import Submission
from hanamikoji_cli.runner.spec import BotSpec
from hanamikoji_cli.runner.tournament.entry import Entry
from hanamikoji_cli.text import some_of


def named_entries(
    baselines: Sequence[tuple[str, BotSpec]],
    bots: Sequence[tuple[str, BotSpec]],
    submissions: Sequence[Submission],
) -> dict[Entry, BotSpec | Submission]:
    """Each entry with what it is made from, in the order given. A BOT comes with its text."""
    sources: dict[Entry, BotSpec | Submission] = {}
    for text, spec in baselines:
        sources[Entry(spec.name, source=text, is_baseline=True)] = spec
    for text, spec in bots:
        sources[Entry(spec.name, source=text)] = spec
    for each in submissions:
        files = some_of([path.name for path in each.parts])
        sources[Entry(each.who, source=files, id=each.id)] = each
    _name_apart(list(sources))
    return sources


def _name_apart(entries: Sequence[Entry]) -> None:
    """Namesakes get their ids, or else numbers."""
    uses = Counter(folded(_nearest_name(entry.name)) for entry in entries)
    taken: set[str] = set()
    for entry in entries:
        stem = _nearest_name(entry.name)
        suffix = f"-{entry.id[-12:]}" if entry.id and uses[folded(stem)] > 1 else ""
        endings = (suffix + (f"-{n}" if n > 1 else "") for n in count(1))
        options = (stem[: MAX_NAME - len(ending)].rstrip() + ending for ending in endings)
        entry.name = next(option for option in options if folded(option) not in taken)
        taken.add(folded(entry.name))


def _nearest_name(text: str) -> str:
    """A valid name, such as "OBrien Siobhán" for "O'Brien, Siobhán".

    The rule for a BOT's name would break up Indic names, and cannot change: `play` registers it.
    """
    joined = re.sub("['\u2019\u200c\u200d]", "", unicodedata.normalize("NFC", text))
    spaced = (each if fits_in_a_name(each) else " " for each in joined)
    words = "".join(dropwhile(lambda each: not each.isalnum(), spaced)).split()
    return " ".join(words)[:MAX_NAME].rstrip(". ") or "bot"
