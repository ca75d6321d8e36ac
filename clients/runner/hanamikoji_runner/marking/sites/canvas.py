"""Canvas: files with no folders, such as `quillmara_LATE_4101_90001_bot.py`.

That is the student, perhaps LATE, the student's id, the file's id and the file's name. With
anonymous marking it is `LATE_anon_aB3dE_90001_bot.py`.
"""

import re
from collections import Counter
from pathlib import Path

from hanamikoji_runner.marking.sites.site import Reading, Site
from hanamikoji_runner.program import ARCHIVE_ENDING
from hanamikoji_runner.submission.submission import Submission

_FILE = r"_(?:\d+_|(?=(?:text|link)\.html$))(?P<file>.*[^.].*)"
_NAMED = re.compile(rf"(?P<who>.*?)_(?P<late>LATE_|late_)?(?P<id>\d+){_FILE}")
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<who>anon)_(?P<id>[A-Za-z0-9]{{5}}){_FILE}")
# What Canvas adds to a name that the student has used before.
_REPEAT = re.compile(r"(?<=.)-([1-7]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.\w+){0,2}$)")
# Two copies of one of these would be two bots, or would be compiled twice.
_SOURCE_ENDING = re.compile(r"(?i)\.(py|toml|c|cc|cpp|go|java)$")


def _named(entry: Path) -> re.Match[str] | None:
    if entry.is_dir():
        return None
    return _ANONYMOUS.fullmatch(entry.name) or _NAMED.fullmatch(entry.name)


def _read(entries: list[Path]) -> Reading:
    found: dict[tuple[str, str], Submission] = {}
    for entry, named in zip(entries, filter(None, map(_named, entries)), strict=True):
        who, id = named["who"], named["id"]
        who = f"anon {id}" if named.re is _ANONYMOUS else who or id
        submission = found.setdefault((who, id), Submission(who, (id,)))
        submission.parts[entry] = named["file"]
        submission.is_late = bool(submission.is_late or named["late"])
    for submission in found.values():
        _restore_names(submission)
    names, ids = ({key[part] for key in found} for part in (0, 1))
    doubt = ""
    if len(entries) > 1 and len(names) == 1:
        doubt = f"all its files would be those of one student, {min(names)}"
    elif len(ids) < len(found):
        doubt = "two students would have the same id"
    return Reading(list(found.values()), doubt=doubt)


def _restore_names(submission: Submission) -> None:
    """Removes Canvas's number from names. The student may have chosen it, so data gets both."""
    plain = {path: _REPEAT.sub("", name, count=1) for path, name in submission.parts.items()}
    uses = Counter(plain.values())
    for path, name in plain.items():
        if uses[name] == 1 and name != submission.parts[path]:
            if not (_SOURCE_ENDING.search(name) or ARCHIVE_ENDING.search(name)):
                submission.second_names[path] = submission.parts[path]
            submission.parts[path] = name


CANVAS = Site("canvas", "Canvas's download", _named, _read)
