"""Which entrants have handed in the same files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

from hanamikoji_client.learning import EXPERT_WEIGHTS
from hanamikoji_runner.marking.entries import Entry

# Documents are not compared, because students who share a bot still write their own reports.
_DOCUMENTS = {".doc", ".docx", ".html", ".md", ".odt", ".pdf"}


def same_files(entries: Sequence[Entry]) -> dict[Entry, list[str]]:
    """For each entry, the others with the same files, whatever their names and line endings.

    The list includes `expert` if the entry has a copy of its weights, which every installation has.
    """
    owners = defaultdict[frozenset[str], list[Entry]](list)
    for entry in entries:
        if entry.found:
            owners[entry.text_hashes].append(entry)
    weights = _text_hash(EXPERT_WEIGHTS)
    return {
        entry: [each.name for each in group if each is not entry] + ["expert"] * (weights in hashes)
        for hashes, group in owners.items()
        for entry in group
    }


def text_hashes(files: Iterable[Path]) -> frozenset[str]:
    return frozenset(_text_hash(file) for file in files if file.suffix.lower() not in _DOCUMENTS)


def _text_hash(path: Path) -> str:
    """Ignores the kind of line ending, which git and editors change on Windows."""
    digest = sha256()
    with path.open(encoding="latin-1") as file:
        while text := file.read(1 << 20):
            digest.update(text.encode("latin-1"))
    return digest.hexdigest()
