"""The pages of `run --out`. They are for the class to see, so they tell less than the marks."""

from pathlib import Path

from hanamikoji.v1.tournaments_pb2 import Pairing
from hanamikoji_cli.documents.tournaments import pairing_document
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.inputs.records import games_in
from hanamikoji_cli.inputs.reviews import Reviews
from hanamikoji_cli.pages.report import Report
from hanamikoji_cli.pages.selection import DEFAULT_LIMIT
from hanamikoji_cli.pages.sources.records import RecordSource
from hanamikoji_cli.terminal.output import progress
from hanamikoji_runner.marking.marks import Marks
from hanamikoji_runner.marking.settings import TOURNAMENT, RunSettings

# Not a student's number, the names of their files, or what went wrong.
_PUBLIC = ("rank", "name", "points", "wins", "losses", "draws", "byes", "tiebreaks", "against")


def write_report(
    folder: Path, games: Path, marks: Marks, document: Document, run: RunSettings
) -> None:
    with progress("Pages written") as update:
        source = RecordSource(games_in(str(games)), DEFAULT_LIMIT, Reviews())
        # The records alone do not tell the format, the byes or the tie-breaks.
        source.set_tournament(_tournament(marks, document, run), _pairings(marks))
        report = Report(
            source, DEFAULT_LIMIT, reviews=Reviews(), addresses=[], tournament=TOURNAMENT
        )
        report.write(folder, update)


def _tournament(marks: Marks, document: Document, run: RunSettings) -> Document:
    seeds = marks.seeds()
    rounds = max((pairing.round for pairing in marks.pairings), default=1)

    def standing(row: Document) -> Document:
        seed = seeds.get(row["name"])
        remark = "baseline" if not row["rank"] else "" if seed else "did not play"
        public = {key: row[key] for key in _PUBLIC}
        return public | {
            "seed": not document["baselines"] and seed,
            "withdrawn": False,
            "remark": remark,
        }

    return {
        "name": TOURNAMENT,
        "title": "Results",
        "format": "against baselines" if document["baselines"] else run.format.format,
        "state": "finished",
        "settings": None,
        "conditions": run.in_words(),
        "entrants": len(document["standings"]),
        "round": rounds,
        "rounds": rounds,
        "games_played": document["games"],
        "games_scheduled": document["games"],
        "standings": [standing(row) for row in (*document["standings"], *document["baselines"])],
    }


def _pairings(marks: Marks) -> list[Document]:
    documents = []
    for each in marks.pairings:
        fields: Document = each._asdict() | {"first": marks.entries[each.first].name}
        fields["second"] = "" if each.second is None else marks.entries[each.second].name
        documents.append(pairing_document(Pairing(**fields)))
    return documents
