"""The pages of `run --out`. They are for the class to see, so they tell less than the marks."""

from pathlib import Path

from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.inputs.records import games_in
from hanamikoji_cli.inputs.reviews import Reviews
from hanamikoji_cli.pages.report import Report
from hanamikoji_cli.pages.selection import DEFAULT_LIMIT
from hanamikoji_cli.pages.sources.records import RecordSource
from hanamikoji_cli.runner.tournament.results import Results
from hanamikoji_cli.runner.tournament.settings import TOURNAMENT, RunSettings
from hanamikoji_cli.terminal.output import progress

# Not a student's number, the names of their files, or what went wrong.
_PUBLIC = ("rank", "name", "points", "wins", "losses", "draws", "byes", "tiebreaks", "against")


def write_report(
    folder: Path, games: Path, results: Results, marks: Document, run: RunSettings
) -> None:
    with progress("Pages written") as update:
        source = RecordSource(games_in(str(games)), DEFAULT_LIMIT, Reviews())
        # The records alone do not tell the format, the byes or the tie-breaks.
        source.set_tournament(_tournament(results, marks, run), results.pairing_documents())
        report = Report(
            source, DEFAULT_LIMIT, reviews=Reviews(), addresses=[], tournament=TOURNAMENT
        )
        report.write(folder, update)


def _tournament(results: Results, marks: Document, run: RunSettings) -> Document:
    seeds = results.seeds()
    rounds = max((pairing.round for pairing in results.pairings), default=1)

    def standing(row: Document) -> Document:
        seed = seeds.get(row["name"])
        remark = "baseline" if not row["rank"] else "" if seed else "did not play"
        public = {key: row[key] for key in _PUBLIC}
        return public | {
            "seed": not marks["baselines"] and seed,
            "withdrawn": False,
            "remark": remark,
        }

    return {
        "name": TOURNAMENT,
        "title": "Results",
        "format": "against baselines" if marks["baselines"] else run.format.format,
        "state": "finished",
        "settings": None,
        "conditions": run.in_words(),
        "entrants": len(marks["standings"]),
        "round": rounds,
        "rounds": rounds,
        "games_played": marks["games"],
        "games_scheduled": marks["games"],
        "standings": [standing(row) for row in (*marks["standings"], *marks["baselines"])],
    }
