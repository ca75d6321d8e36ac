"""What `run` and `review` wrote in release 1.1 is still read, as are the bots that they ran."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.cli.organiser import run
from tests.marking.classes import Run
from tests.pages.reading import pages_in

RELEASED = Path(__file__).with_name("run-1.1")


def test_a_run_goes_on_with_its_games_and_gives_the_same_marks(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "copy")
    (folder / "out/state").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "out/state/run.sqlite")) as database:
        database.executescript((RELEASED / "run.sql").read_text("utf-8"))
    flags = "first faulty.py --against greedy --games 2 --max-rounds 2 --move-time 1m"
    again = Run(folder / "out", *flags.split(), cwd=folder)
    # A game that was played again would have another end_time.
    for name in ("games.jsonl", "marks.csv"):
        assert (again.out / name).read_bytes() == (RELEASED / name).read_bytes()
    assert "choose returned None" in again.feedback("faulty")


def test_its_records_verify_and_its_review_is_shown(tmp_path):
    games, review = RELEASED / "games.jsonl", RELEASED / "review.json"
    assert run("verify", games).out.startswith("4 games verified; 4 had a seed")
    assert run("report", tmp_path, "--games", games, "--reviews", review).code == 0
    assert len(pages_in(tmp_path)["reviews"].rows) == 2  # The headings, and the game.
