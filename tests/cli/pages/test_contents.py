"""The pages of a real arena say what the command line says."""

import re
from io import BytesIO

from hanamikoji_cli.inputs.records import games_in
from hanamikoji_cli.inputs.reviews import Reviews
from hanamikoji_cli.pages.sources.arena import ArenaSource
from hanamikoji_cli.pages.sources.records import RecordSource
from hanamikoji_cli.remote.calls import Remote
from tests.cli.organiser import refusal
from tests.cli.pages.reading import pages_in, review_of, saved
from tests.cli.pages.timed_site import timed_site
from tests.processes import wait_for

NAMES = ["ada", "bo", "cy"]


def report(organiser, tmp_path, *flags):
    organiser.do("report", tmp_path / "site", *flags)
    return pages_in(tmp_path / "site")


def test_an_empty_arena_says_how_to_enter(organiser, tmp_path):
    written = report(organiser, tmp_path)
    assert set(written) == {"index", "tournaments", "bots", "games", "enter"}
    assert f'--server "{organiser.address}"' in written["enter"].text
    assert "only on the organiser's own computer" in written["enter"].text
    organiser.do("tournament", "create", "Friday cup", "--players", 8)
    written = report(organiser, tmp_path, "--public-address", "tls://arena.example.org:443")
    assert (
        '--server "tls://arena.example.org:443" --tournament "Friday cup"' in written["enter"].text
    )
    assert "only on the organiser" not in written["enter"].text


def test_each_format_has_its_standings_and_its_picture(organiser, tmp_path):
    for format in "round-robin", "swiss", "knockout", "gauntlet":
        organiser.hold(format, NAMES, "--format", format, "--games", 1)
    organiser.do("season", "start", "spring")
    organiser.do("tournament", "create", "final", "--from", "swiss", "--top", 2, "--no-show", "1h")
    organiser.do("tournament", "start", "final")
    written = report(organiser, tmp_path)

    for format in "round-robin", "swiss", "knockout", "gauntlet":
        standings = organiser.json("tournament", "show", format)["standings"]
        expected = [[str(row["rank"]), row["name"], f"{row['points']:g}"] for row in standings]
        assert [row[:3] for row in written[f"tournament_{format}"].rows[1:4]] == expected
    for table in (written[f"tournament_{each}"].rows for each in ("round-robin", "swiss")):
        for standing, crossed in zip(table[1:4], table[5:], strict=True):
            cells = [cell.split()[0].replace("·", "0").replace("bye", "1") for cell in crossed[1:]]
            assert sum(map(float, cells)) == float(standing[2])
    winner = organiser.json("tournament", "show", "knockout")["standings"][0]
    final = written["tournament_knockout"].text.split("Final")[1].split("Seeds")[0]
    assert re.findall(r"(\d) (\w+) ✓", final) == [(str(winner["seed"]), winner["name"])]
    assert re.search(r"games left: \w+ \(absent, 10 left\), \w+ ", written["tournament_final"].text)

    past = organiser.json("ladder", "--season", "first")["ladder"]
    shown = [(row[1], row[3].split()[0].rstrip("?")) for row in written["ladder_first"].rows[1:]]
    assert shown == [(row["name"] + " v1", f"{row['rating']:.0f}") for row in past]
    assert "No rated games" in written["index"].text
    assert "Rating over time" in written["bot_ada"].text


def test_a_game_that_cannot_be_replayed_does_not_stop_the_report(organiser, tmp_path, monkeypatch):
    organiser.hold("cup", NAMES[:2], "--games", 1)
    stored = ArenaSource.game
    monkeypatch.setattr(ArenaSource, "game", lambda *args: stored(*args) | {"termination": "new"})
    assert "record does not verify" in report(organiser, tmp_path)["game_1-1"].text


def test_a_report_fetches_a_reviewed_game_once_to_list_it(organiser, tmp_path, monkeypatch):
    organiser.hold("cup", NAMES[:2], "--games", 1)
    (game,) = organiser.games()
    # The server's deal is random, and only a first move is sure to have another choice.
    reviews = saved(tmp_path, [review_of(game, mistake_at=1)], "review.json")
    stored, fetched = ArenaSource.game, []
    monkeypatch.setattr(ArenaSource, "game", lambda *args: fetched.append(args[1]) or stored(*args))
    assert report(organiser, tmp_path, "--reviews", reviews)["reviews"].rows[1][0] == "1-1"
    assert fetched == ["1-1"] * 3  # The others are for its replay and the projector.


def test_the_projector_fetches_a_game_again_only_if_its_names_have_changed(organiser, monkeypatch):
    organiser.hold("cup", NAMES[:2], "--games", 1)
    stored, fetched = ArenaSource.game, []
    monkeypatch.setattr(ArenaSource, "game", lambda *args: fetched.append(args[1]) or stored(*args))
    with timed_site(organiser.address) as site:
        for _ in range(2):
            assert "ada" in str(site.read("projector/cup").data["games"])
        assert fetched == ["1-1"]
        organiser.do("admin", "erase", "ada", "--yes")
        shown = str(site.read("projector/cup").data["games"])
    assert "erased-1" in shown and "ada" not in shown


def test_a_report_of_an_unknown_tournament_names_it(organiser):
    line = refusal(organiser.attempt("report", "site", "--tournament", "cop"), 1)
    assert "'cop'" in line and "tournament list" in line


def test_a_bots_games_are_told_from_its_side_however_its_name_is_typed(organiser):
    organiser.hold("cup", NAMES[:2], "--games", 2)
    with timed_site(organiser.address) as site:
        rows = site.read("bot-games/ADA").rows
        assert [row[2] for row in rows[1:]] == ["bo", "bo"]
        assert rows == site.read("bot-games/ada").rows


def test_an_export_gives_the_figures_that_its_arena_does(organiser, tmp_path):
    organiser.hold("cup", NAMES, "--games", 4)
    organiser.do("admin", "void", organiser.games("--bot", "ada")[0]["id"])
    organiser.do("admin", "void", "--bot", "cy", "--tournament", "cup", "--award")
    organiser.do("tournament", "create", "missed", "--games", 2, "--no-show", "1ms")
    for name in NAMES:
        organiser.do("tournament", "enter", "missed", "--name", name)
    organiser.do("tournament", "start", "missed")
    organiser.do("tournament", "watch", "missed")
    organiser.do("admin", "void", "--bot", "bo", "--tournament", "missed", "--award")
    organiser.await_ladder(sum(bool(game["rounds"]) for game in organiser.games()))
    exported = games_in(str(saved(tmp_path, organiser.games("--voided"))))
    records = RecordSource(exported, Reviews(), BytesIO())

    def figures(source):
        for name in NAMES:
            bot = source.bot(name)
            yield {cause: count for cause, count in bot["forfeits"].items() if count}
            yield [bot[key] for key in ("walkovers", "moves", "time_used_ms")]
            yield sorted(tuple(each.values()) for each in bot["opponents"])
            yield source.games(5, bot=name).rows
        for name in "cup", "missed":
            tournament = source.tournament(name)
            yield tournament["games_played"]
            keys = "name", "wins", "losses", "draws"
            yield sorted([row[key] for key in keys] for row in tournament["standings"])
        yield [(row["name"], round(row["low"])) for row in source.ladder("")]

    with Remote(organiser.address) as remote:
        assert list(figures(records)) == list(figures(ArenaSource(remote)))


def test_no_shows_neither_hide_the_games_that_were_played_nor_make_a_winner(organiser, admin):
    admin.create(players=2, games_per_pairing=30)
    admin.entrants("ada")
    by_hand = admin.stream(admin.register("bo"), tournaments=["cup"])
    played = by_hand.next("game_started").game_id
    admin.tournament("Pause")
    by_hand.play_until("game_over")
    organiser.do("tournament", "withdraw", "cup", "--name", "bo")
    admin.tournament("Resume")
    admin.finished()
    admin.create("missed", players=2, no_show_ms=1)
    for name in "cy", "di":
        admin.register(name)
        admin.tournament("Enter", "missed", bot=name)
    admin.finished("missed")
    with timed_site(organiser.address) as site:
        assert [game["id"] for game in site.read("projector/cup").data["games"]] == [played]
        missed = site.read("projector/missed")
    assert (missed.texts(".champion"), missed.data["games"]) == ([], [])
    assert missed.texts(".empty") == ["There is no game to show."]


def test_progress_only_grows_and_the_tournament_stays_on_the_home_page(organiser, admin):
    admin.create(format="TOURNAMENT_FORMAT_SWISS", players=2, swiss_rounds=2, games_per_pairing=2)
    admin.entrants("ada")
    by_hand = admin.stream(admin.register("bo"), tournaments=["cup"])
    for number in range(55):
        admin.create(f"later {number}")
    shares = []
    with timed_site(organiser.address) as site:
        assert "./tournament/cup" in site.read().links
        game = by_hand.next("game_started")
        for played in range(4):
            if played:
                by_hand.send(resign={"game_id": game.game_id})
                game = by_hand.next("game_started")
            wait_for(lambda n=played: admin.games_played() == n)
            shares.append(float(dict(site.read("tournament/cup").elements)["progress"]["value"]))
    assert shares == [0, 0.25, 0.5, 0.75]
