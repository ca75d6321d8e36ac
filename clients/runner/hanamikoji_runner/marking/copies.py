"""Which entrants have handed in the same files."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from hanamikoji_client.learning import EXPERT_WEIGHTS
from hanamikoji_runner.marking.entries import Entry
from hanamikoji_runner.program_files import text_hash

# Documents are not compared, because students who share a bot still write their own reports.
_DOCUMENTS = {".doc", ".docx", ".html", ".md", ".odt", ".pdf"}


def same_files(entries: Sequence[Entry]) -> dict[Entry, list[str]]:
    """For each entry, the others with the same files, whatever their names and line endings.

    The list includes `expert` if the entry has a copy of its weights, which every installation has.
    """
    owners = defaultdict[frozenset[str], list[Entry]](list)
    for entry in entries:
        if entry.found:
            files = entry.found.files
            kept = (each for each in files if PurePosixPath(each).suffix.lower() not in _DOCUMENTS)
            owners[frozenset(files[each] for each in kept)].append(entry)
    weights = text_hash(EXPERT_WEIGHTS)
    return {
        entry: [each.name for each in group if each is not entry] + ["expert"] * (weights in hashes)
        for hashes, group in owners.items()
        for entry in group
    }
