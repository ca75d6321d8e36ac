"""No site: each folder, archive or file is one student's, and has their name."""

from pathlib import Path

from hanamikoji_runner.marking.sites.site import Reading, Site
from hanamikoji_runner.program import ARCHIVE_ENDING
from hanamikoji_runner.submission.submission import Submission


def _read(entries: list[Path]) -> Reading:
    of_a_bot = [each.name for each in entries if each.name.lower() in ("bot.py", "bot.toml")]
    doubt = f"it has a {of_a_bot[0]}, so it may be one submission" if of_a_bot else ""
    submissions = [Submission.of_path(each, _who(each)) for each in entries if _is_work(each)]
    by_name = {each.who: each for each in submissions}
    for document in (each for each in entries if not _is_work(each)):  # Such as ada.pdf.
        if owner := by_name.get(_who(document)):
            owner.parts[document] = document.name
        else:
            submissions.append(Submission.of_path(document, _who(document)))
    return Reading(submissions, doubt=doubt if len(entries) > 1 else "")


def _is_work(entry: Path) -> bool:
    return (
        entry.is_dir() or entry.suffix.lower() == ".py" or bool(ARCHIVE_ENDING.search(entry.name))
    )


def _who(entry: Path) -> str:
    if entry.is_dir():
        return entry.name
    ending = ARCHIVE_ENDING.search(entry.name)
    return entry.name[: ending.start()] if ending else entry.stem


FOLDERS = Site("folders", "a folder or a file for each student", lambda _: True, _read)
