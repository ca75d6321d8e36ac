"""`game list` and `export`, and how `bot show` adds up the same games."""

import json

import pytest

from tests.cli.organiser import refusal, run
from tests.processes import started


def test_games_are_listed_shown_and_exported(organiser, tmp_path):
    organiser.hold("cup", ["ada", "bo", "cy"], "--games", 2)
    export = organiser.do("game", "export", "--bot", "ada")
    records = [json.loads(line) for line in export.splitlines()]
    ids = [record["id"] for record in records]
    assert len(ids) == 4
    listed = organiser.json("game", "list", "--bot", "ada", "--limit", 3)["games"]
    assert [game["id"] for game in listed] == ids[:-4:-1]
    assert organiser.json("game", "show", ids[0]) == records[0]
    assert "ada" in organiser.do("game", "show", ids[0])
    rest = organiser.do("game", "export", "--bot", "ada", "--after", ids[2])
    assert rest.splitlines() == export.splitlines()[3:]
    (tmp_path / "games.jsonl").write_text(export)
    assert run("verify", tmp_path / "games.jsonl").code == 0

    organiser.do("admin", "void", *ids[:2])
    assert len(organiser.do("game", "export").splitlines()) == 4
    assert len(organiser.do("game", "export", "--voided").splitlines()) == 6


def test_a_closed_pipe_ends_an_export_quietly(organiser):
    organiser.hold("cup", ["ada", "bo"], "--games", 2)
    with started("game", "export", "--server", organiser.address) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 1)


@pytest.fixture
def two_versions(organiser):
    """ada has played as v1 and as v2, and di has never come."""
    organiser.hold("old", ["bo", "ada", "cy"], "--games", 4)
    organiser.do("register", "di")
    organiser.do("tournament", "create", "new", "--games", 3, "--move-time", "1m")
    for name in ("ada", "bo", "di"):
        organiser.do("tournament", "enter", "new", "--name", name)
    organiser.do("tournament", "start", "new")
    organiser.do("tournament", "withdraw", "new", "--name", "di")
    organiser.play("new", ["bo", "ada"], version="v2")


def test_games_are_filtered_by_opponent_version_and_result(organiser, two_versions):
    def traits(game):
        seat = game["players"].index("ada")
        result = {seat: "win", 1 - seat: "loss", None: "draw"}[game["winner"]]
        return {
            "opponent": game["players"][1 - seat],
            "version": game["versions"][seat],
            "result": result,
        }

    games = organiser.games("--bot", "ada")
    for wanted in (
        {"opponent": "bo"},
        {"version": "v2"},
        {"result": "win"},
        {"result": "draw"},
        {"opponent": "bo", "version": "v1", "result": "loss"},
    ):
        flags = ["--bot", "ada", *(f"--{key}={value}" for key, value in wanted.items())]
        ids = [game["id"] for game in games if wanted.items() <= traits(game).items()]
        assert len(ids) < len(games)
        assert [game["id"] for game in organiser.games(*flags)] == ids
        assert [game["id"] for game in organiser.json("game", "list", *flags)["games"]] == ids[::-1]
    assert "--bot" in refusal(organiser.attempt("game", "list", "--result", "win"), 2)
    assert "no version" in refusal(
        organiser.attempt("game", "list", "--bot=ada", "--version=v9"), 1
    )


def test_a_bots_page_adds_up_to_its_standings(organiser, two_versions):
    def total(rows):
        return [sum(row[key] for row in rows) for key in ("wins", "losses", "draws")]

    old, new = organiser.scores("old")["ada"], organiser.scores("new")["ada"]
    profile = organiser.json("bot", "show", "ada")
    assert total(profile["opponents"]) == [a + b for a, b in zip(old, new, strict=True)]
    assert profile["walkovers"] == {"wins": 3, "losses": 0}
    v2, v1 = profile["versions"]
    assert (total([v1]), total([v2])) == (list(old), [new[0] - 3, *new[1:]])
    assert total(organiser.json("bot", "show", "di")["opponents"]) == [0, 6, 0]
