"""What `run`, `match` and `review` wrote in each release is still read."""

import csv
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hanamikoji_runner.marking.store import open_store
from tests.cli.organiser import run
from tests.cli.pages.reading import pages_in
from tests.runner.marking.classes import Run
from tests.runner.programs import hanamikoji, records

pytestmark = pytest.mark.quick

FORMAT_1 = Path(__file__).with_name("run-1.1")
FORMAT_2 = Path(__file__).with_name("run-2.0")


def load_state(folder):
    (folder / "out/state").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "out/state/run.sqlite")) as database:
        database.executescript((folder / "run.sql").read_text("utf-8"))


def test_a_run_in_format_1_is_not_continued_and_stays_exactly_as_it_is(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "copy")
    load_state(folder)
    for name in ("games.jsonl", "marks.csv"):
        shutil.copy(FORMAT_1 / name, folder / "out")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    before = contents()
    flags = "first faulty.py --against greedy --games 2 --max-rounds 2 --move-time 1m"
    refused = hanamikoji("run", *flags.split(), "--out", "out", cwd=folder)
    assert (refused.returncode, contents()) == (1, before)
    assert "release 1.1" in refused.stderr

    again = Run(folder / "new", *flags.split(), refused.stderr.split()[-1], cwd=folder)
    released = records(FORMAT_1 / "games.jsonl")
    assert [game["seed"] for game in again.games] == [game["seed"] for game in released]
    reworded = b"return one of decision.legal_actions on every path"
    marks = (FORMAT_1 / "marks.csv").read_bytes()
    marks = marks.replace(reworded, b"it must always return one of decision.legal_actions")
    assert (again.out / "marks.csv").read_bytes() == marks


def test_the_records_of_1_1_verify_and_their_review_is_shown(tmp_path):
    games, review = FORMAT_1 / "games.jsonl", FORMAT_1 / "review.json"
    assert run("verify", games).out.startswith("4 games verified; 4 had a seed")
    assert run("report", tmp_path, "--games", games, "--reviews", review).code == 0
    assert len(pages_in(tmp_path)["reviews"].rows) == 2  # The headings, and the game.


def test_a_run_in_format_2_continues_with_its_deals_aliases_and_edits(bubblewrap, tmp_path):
    folder = shutil.copytree(FORMAT_2, tmp_path / "copy")
    load_state(folder)
    with open_store(folder / "out/state/run.sqlite") as store:
        keys = re.findall(r"""INTO "batches" VALUES\('(\w+)'""", (folder / "run.sql").read_text())
        stored = [store.get(key) for key in keys]
    assert sum(len(batch.reports) for batch in stored) == 2 * len(keys) > 0

    (folder / "out/feedback/bo.txt").write_text("See me.")
    flags = "--submissions class --against greedy --games 2 --max-rounds 1 --move-time 1m"
    again = Run(folder / "out", *flags.split(), cwd=folder)
    released = records(FORMAT_2 / "out/games.jsonl")
    assert [game["seed"] for game in again.games] == [game["seed"] for game in released]
    with (FORMAT_2 / "out/marks.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            for column in ("rank", "points", "rating", "alias", "same_files"):
                assert again.marks[row["name"]][column] == row[column]
    assert "See me." in [file.read_text("utf-8") for file in again.out.glob("feedback/bo*")]


def test_the_records_of_2_0_verify_and_show_their_notes_and_review(tmp_path):
    games, review = FORMAT_2 / "notes.jsonl", FORMAT_2 / "review.json"
    assert run("verify", games).out.startswith("2 games verified; 2 had a seed")
    assert "hand A2 B2 D3 E3 E3 G5" in run("game", "show", games, "--id", "1-2").out
    assert run("report", tmp_path, "--games", games, "--reviews", review).code == 0
    assert len(pages_in(tmp_path)["reviews"].rows) == 2
