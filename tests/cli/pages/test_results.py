"""What the pages say of results, ratings and rulings is true."""

import json
import re
import shlex
import shutil
from pathlib import Path

from hanamikoji_cli.pages.page import Page
from hanamikoji_cli.pages.report import file_name
from hanamikoji_cli.pages.sources.arena import ArenaSource
from tests.cli.organiser import run
from tests.cli.pages.reading import Html, pages_in, report_of
from tests.cli.pages.timed_site import timed_site
from tests.runner.marking.classes import steady, write_files

NAMES = ["cy", "bo", "ada"]


def test_a_report_of_an_export_has_the_results_and_claims_no_placings(organiser, tmp_path):
    for format in "knockout", "swiss":
        organiser.hold(format, NAMES, "--format", format, "--games", 1)
    written = pages_in(report_of(tmp_path, organiser.games()))
    assert written["index"].rows[0][0] == "Bot"
    for format in "knockout", "swiss":
        standings = organiser.json("tournament", "show", format)["standings"]
        assert any(row["byes"] for row in standings)
        page = written[f"tournament_{format}"]
        results = "{wins}\N{EN DASH}{losses}\N{EN DASH}{draws}".format_map
        assert page.rows[1:4] == sorted([row["name"], results(row)] for row in standings)
        assert [page.texts(each) for each in (".rank", ".winner", ".champion")] == [[], [], []]
        assert "not the standings" in page.texts(".notice")[0]


def test_a_bye_with_no_points_is_shown_as_such_everywhere(organiser, tmp_path):
    organiser.do("tournament", "create", "cup", "--format", "swiss", "--submitted-only")
    for name in NAMES:
        organiser.do("register", name)
        organiser.do("tournament", "enter", "cup", "--name", name)
    organiser.do("tournament", "start", "cup")
    organiser.do("tournament", "watch", "cup")
    organiser.do("report", tmp_path / "report")
    written = pages_in(tmp_path / "report")
    shown = [organiser.do("tournament", "show", "cup", *flags) for flags in ([], ["--pairings"])]
    shown += [written[f"{kind}_cup"].text for kind in ("tournament", "pairings")]
    assert [text.count("bye (0 points)") for text in shown] == [2] * 4


def test_a_large_class_has_each_bots_true_count_and_a_way_to_every_game(
    bubblewrap, tmp_path, monkeypatch
):
    monkeypatch.setattr("hanamikoji_cli.pages.run_report.DEFAULT_LIMIT", 10)
    students = {f"{who}_assignsubmission_file/bot.py": steady(1) for who in ("Zyx_77", "Qwv_78")}
    source = write_files(tmp_path / "class", students)
    flags = "--against", "random", "--games", 12, "--out", tmp_path / "out", "--json"
    marks = json.loads(run("run", "--submissions", source, *flags).out)["standings"]
    alias = next(row["alias"] for row in marks if row["name"] == "Zyx")
    pages = tmp_path / "out/report/pages"
    page = Html((pages / file_name(Page("bot-games", alias))).read_bytes())
    assert page.texts(".lead") == ["12 games in its results. This list has only the latest 2."]

    (download,) = [keys["href"] for _, keys in page.elements if "download" in keys]
    shutil.unpack_archive(pages / download)
    file = tmp_path / "games.jsonl"
    games = map(json.loads, (tmp_path / "out/games.jsonl").read_text().splitlines())
    own = [game for game in games if "Zyx" in game["players"]]
    assert [json.loads(line)["rounds"] for line in file.read_text().splitlines()] == [
        game["rounds"] for game in own
    ]
    versions = {game["versions"][game["players"].index("Zyx")] for game in own}
    assert [word for word in ("Zyx", "Qwv", *versions) if word in file.read_text()] == []
    assert run(*shlex.split(*page.texts("pre"))[1:]).code == 0
    assert len(list(tmp_path.glob("replays/pages/game_*"))) == 12


def test_an_arenas_list_leads_to_every_game(organiser, tmp_path):
    def earlier_links(page):
        return [keys["href"] for _, keys in page.elements if keys.get("id") == "earlier"]

    organiser.hold("cup", NAMES, "--games", 2)
    ids = [game["id"] for game in reversed(organiser.games("--bot", "ada"))]
    with timed_site(organiser.address, games_per_list=2) as site:
        latest = site.read("bot-games/ada")
        (link,) = earlier_links(latest)
        earlier = site.read(link.removeprefix("../"))
    assert "4 games in its results" in latest.texts(".lead")[0]
    assert "These are earlier games" in earlier.texts(".lead")[0]
    assert [[row[0] for row in page.rows[1:]] for page in (latest, earlier)] == [ids[:2], ids[2:]]
    assert earlier_links(earlier) == []

    organiser.do("report", "site", "--limit", 4)
    commands = pages_in(tmp_path / "site")["bot-games_ada"].texts("pre")
    export, report = (shlex.split(line)[1:] for line in commands)
    assert export[-2] == ">"
    Path(export[-1]).write_text(run(*export[:-2]).out)
    assert run(*report).code == 0
    assert len(list(tmp_path.glob("replays/pages/game_*"))) == 4


def test_each_rating_stands_beside_its_own_version(organiser):
    for version, flag in ("old", "--rated"), ("new", "--unrated"):
        organiser.do("tournament", "create", version, "--players", 2, "--games", 1, flag)
        organiser.play(version, NAMES[1:], version)
    organiser.await_ladder(1)
    rating = organiser.json("bot", "show", "ada")["versions"][1]["rating"]["rating"]
    with timed_site(organiser.address) as site:
        new, old, *_ = site.read("bot/ada").texts("div", within=".figures")
        ladder = site.read()
    assert new == "Rating of new none this season"
    assert old.startswith(f"Rating of old {rating:.0f}")
    assert sorted(row[1] for row in ladder.rows[1:]) == ["ada old", "bo old"]


def test_the_lists_show_who_a_game_counts_for(organiser):
    organiser.hold("cup", NAMES[1:], "--games", 2)
    awarded, void = organiser.games()
    winner, loser = (awarded["players"][awarded["winner"] ^ other] for other in (0, 1))
    organiser.do("admin", "void", void["id"])
    organiser.do("admin", "void", awarded["id"], "--bot", winner, "--award")
    score = "1-0" if awarded["winner"] else "0-1"
    assert re.search(
        rf"{score} .* awarded against {winner}", organiser.do("game", "list", "--voided")
    )
    with timed_site(organiser.address) as site:
        for path in "games", "tournament-games/cup":
            page = site.read(path)
            assert page.texts(".winner") == [loser]
            scores = [row[2].replace("\N{EN DASH}", "-") for row in page.rows[1:]]
            assert scores == ["-void", f"{score}awarded"]
        losses = site.read(f"bot/{winner}").rows[1:3]
        assert [row[0] for row in losses] == [awarded["id"], "Game"]  # The next table's heading.
        replay = site.read(f"game/{awarded['id']}")
    for said in replay.texts(".notice")[0], replay.data["positions"][-1]["public"]["said"]:
        assert said.endswith(f"It counts as a win for {loser}.")


def test_a_hosted_bot_that_is_not_connected_leads_with_its_submissions_rating(
    organiser, monkeypatch
):
    for version in "submitted", "connected":
        organiser.do("tournament", "create", version, "--players", 2, "--games", 1)
        organiser.play(version, NAMES[1:], version)
    hosting = {"version": "submitted", "paused": False, "has_worker": True}
    stored = ArenaSource.bot
    with timed_site(organiser.address) as site:
        for is_online, version in (False, "submitted"), (True, "connected"):
            state = {"hosting": hosting, "online": is_online}
            monkeypatch.setattr(
                ArenaSource, "bot", lambda *args, state=state: stored(*args) | state
            )
            assert site.read("bot/ada").texts("dt")[0].startswith(f"Rating of {version}")
