"""The file that tells an entrant of `run` how it did. It never has the seed."""

from collections.abc import Iterator

from hanamikoji.phrases import counted
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.terminal.marks import rating_cells
from hanamikoji_cli.text import figure, visible

_LINES_OF_OUTPUT_AT_A_FAULT = 15


def feedback_text(entrant: Document, field_size: int, clock: str, limits: str) -> str:
    """`limits` describes the sandbox's limits on a submission."""
    lines = [*_summary(entrant, field_size, clock, limits), *_faults(entrant)]
    lines += _slowest_move_and_output(entrant["report"])
    return "".join(visible(line.expandtabs()).rstrip() + "\n" for line in lines)


def _summary(entrant: Document, field_size: int, clock: str, limits: str) -> Iterator[str]:
    yield from _heading(entrant["name"], "=")[1:]
    yield f"Status:  {entrant['status']}"
    if entrant["alias"]:
        yield f"Alias:   {entrant['alias']} (your name on the class's pages)"
    if not entrant["source"]:  # Nothing was handed in, and the student may be excused.
        return
    yield f"Source:  {entrant['source']}"
    if entrant["found"]:
        yield f"Found:   {entrant['found']}"
    yield f"Limits:  {clock}"
    if entrant["found"] and limits:
        yield f"         {limits}"
    if entrant["has_new_deals"]:
        yield "Cards:   not those of the class, because this work came after the first marking"
    yield f"Rank:    {entrant['rank']} of {field_size}"
    byes = f", and {counted(entrant['byes'], 'bye')}" if entrant["byes"] else ""
    yield f"Points:  {figure(entrant['points'])}, from {_score(entrant)}{byes}"
    if entrant["rating"] is not None:
        yield "Rating:  {} +/- {} (95% interval)".format(*rating_cells(entrant))
    if entrant["opponents"]:
        yield from _heading("Results")
        yield from (f"Against {each['name']}: {_score(each)}" for each in entrant["opponents"])


def _faults(entrant: Document) -> Iterator[str]:
    yield from _section(
        "Why it did not play", f"{entrant['failure']}\n\n{entrant['failure_details']}"
    )
    yield from _section("The end of its output", entrant["failure_output"])
    report = entrant["report"]
    for number, fault in enumerate(report["first_faults"], start=1):
        where = f"game {fault['game_id']}, against {fault['opponent']}"
        yield from _heading(f"Fault {number} of {report['faults']:,}: {where}")
        yield fault["cause"]
        yield from ["", *fault["details"].splitlines()]
        if last_lines := fault["output"].splitlines()[-_LINES_OF_OUTPUT_AT_A_FAULT:]:
            yield from ["", "Its last output:", *last_lines]
    if report["no_shows"]:
        yield ""
        yield (
            f"It lost {counted(report['no_shows'], 'game')} unplayed, after it had failed to load "
            "or had run out of time several times in a row."
        )


def _slowest_move_and_output(report: Document) -> Iterator[str]:
    slowest = f"Its slowest move: {report['slowest_seconds'] * 1000:,.1f} ms"
    yield from _section(slowest, report["slowest_position"])
    yield from _section("The end of its output", report["output"])


def _section(title: str, text: str) -> list[str]:
    return [*_heading(title), *text.splitlines()] if text.strip() else []


def _heading(title: str, underline: str = "-") -> list[str]:
    return ["", title, underline * len(title)]


def _score(score: Document) -> str:
    return "{wins:,} won, {losses:,} lost, {draws:,} drawn".format_map(score)
