"""Which students of a gradebook have handed in each submission."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hanamikoji.names import folded
from hanamikoji_runner.marking.gradebook.layouts import Layout, Student
from hanamikoji_runner.submission.submission import Submission


class Authors(NamedTuple):
    students: list[Student]
    doubt: str = ""
    """Why there may be others. It follows the submission's name in a sentence."""
    namesakes: Sequence[Student] = ()
    """It is by one of these."""


class AuthorIndex:
    def __init__(self, layout: Layout, download_site: str) -> None:
        def by(keys: Callable[[Student], Iterable[str]]) -> dict[str, list[Student]]:
            index = defaultdict[str, list[Student]](list)
            for student in layout.students:
                for key in set(map(_words, keys(student))) - {""}:
                    index[key].append(student)
            return index

        self._by_id = by(lambda student: [student.id])
        self._by_name = by(lambda student: [student.name])
        self._by_other_id = by(lambda student: student.other_ids)
        self._by_anything = by(lambda student: [student.id, student.name, *student.other_ids])
        self._site = layout.site if layout.site == download_site else ""

    def authors_of(self, submission: Submission) -> Authors:
        name, ids = _words(submission.who), [_words(id) for id in submission.ids]
        if self._site == "moodle":
            # A group's number may also be a participant's, so the names must settle it.
            numbered = [student for id in ids for student in self._by_id[id]]
            is_a_participant = any(_words(each.name) == name for each in numbered)
            if not is_a_participant and (group := self._by_other_id[name]):
                return Authors(group)
            return _only(numbered if ids else self._by_anything[name])
        if self._site == "canvas" and ids:
            authors = _only(self._by_id[ids[0]])
            if any(not _is_canvas_name(submission.who, each.name) for each in authors.students):
                return authors._replace(doubt="may be a group's, and Canvas gives only one member")
            return authors
        if self._site == "brightspace" and ids:
            return _only(self._by_name[name])
        found = [_only(self._by_anything[id]) for id in ids]
        if not any(each.students for each in found):
            return _only(self._by_anything[name])
        doubt = "has a member who is in no row" if any(each.doubt for each in found) else ""
        return Authors([student for each in found for student in each.students], doubt)


def _only(students: list[Student]) -> Authors:
    if len(students) > 1:
        return Authors([], f"fits {len(students)} rows, so fill in that mark by hand", students)
    return Authors(students, "" if students else "is in no row")


def _words(text: str) -> str:
    """The same for "O'Hara, Ada" and "ada ohara". An address or a login stays whole."""
    plain = re.sub("['\u2019]", "", folded(text))
    return " ".join(sorted(re.findall(r"[^\s,]+", plain)))


def _is_canvas_name(in_download: str, in_gradebook: str) -> bool:
    """A download has only the letters of a name, with or without those that have accents."""

    def letters(text: str) -> list[str]:
        return sorted(re.findall("[a-z]", text.lower()))

    spellings = in_gradebook, unicodedata.normalize("NFKD", in_gradebook)
    return letters(in_download) in map(letters, spellings)
