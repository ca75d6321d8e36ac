"""`tournament create`, `edit` and `delete`."""

from importlib.resources import files

from hanamikoji_cli.remote.tokens import token_for
from tests.cli.organiser import PATIENT_CLOCK, Organiser, refusal
from tests.peers import refused
from tests.processes import ServerProcess

NAMES = ["ada", "bo", "cy", "di", "eve"]


def test_a_final_is_seeded_by_the_league_and_not_by_the_ladder(organiser, admin):
    organiser.hold("league", NAMES, "--games", 1, "--unrated")
    first, second, *rest = organiser.scores("league")
    admin.create("friendly", players=2, games_per_pairing=1)
    loser, _ = (
        admin.stream(token_for(organiser.address, name), tournaments=["friendly"], version="v1")
        for name in (first, rest[0])
    )
    loser.send(resign={"game_id": loser.next("game_started").game_id})
    organiser.await_ladder(1)
    assert list(organiser.ladder()) == [rest[0], first]
    organiser.do("admin", "ban", second)

    created = organiser.attempt(
        *("tournament", "create", "final", "--format", "knockout", "--from", "LEAGUE", "--top", 3)
    )
    assert f"{second} does not go on" in created.err
    assert "named bots only" in refusal(
        organiser.attempt("tournament", "enter", "final", "--name", rest[-1]), 1
    )
    organiser.do("tournament", "start", "final")
    seeds = {
        r["seed"]: r["name"] for r in organiser.json("tournament", "show", "final")["standings"]
    }
    assert seeds == dict(enumerate([first, *rest[:2]], 1))


def test_a_shared_rank_at_the_cut_goes_by_seed_and_is_named(organiser):
    organiser.hold("league", NAMES[:3], "--games", 1)
    organiser.do("admin", "void", "--tournament", "league")
    seeds = {
        r["seed"]: r["name"] for r in organiser.json("tournament", "show", "league")["standings"]
    }
    created = organiser.attempt("tournament", "create", "final", "--from", "league", "--top", 2)
    assert f"{seeds[3]} does not go on: {seeds[2]} shares its rank" in created.err


def test_a_qualifier_that_cannot_fill_the_field_is_refused(organiser):
    organiser.hold("league", NAMES[:2], "--games", 1)
    organiser.do("tournament", "create", "open")
    for flags, code, cause in [
        ("--from league", 2, "--top"),
        ("--from league --top 3", 1, "only 2"),
        ("--from league --top 2 --only ada,bo", 2, "name no bots"),
        ("--from open --top 2", 1, "finished"),
        ("--from nothing --top 2", 1, "no tournament"),
    ]:
        outcome = organiser.attempt("tournament", "create", "final", *flags.split())
        assert cause in refusal(outcome, code), flags


def test_an_edit_changes_only_what_it_names(organiser):
    flags = "--format", "swiss", "--rounds", 3, "--players", 9, "--bank", "0s", "--unrated"
    before = organiser.json("tournament", "create", "cup", *flags)["settings"]
    after = organiser.json(
        "tournament", "edit", "cup", "--games", 4, "--rated", "--unset", "players"
    )
    assert after["format"] == "swiss"
    assert after["settings"] == before | {"games": 4, "unrated": False, "players": None}
    assert "games_per_pairing" in organiser.json("admin", "log")["log"][0]["details"]


def test_an_edit_leaves_no_entrant_without_a_place_and_may_start_play(organiser):
    organiser.do("tournament", "create", "cup")
    for name in NAMES[:3]:
        organiser.do("register", name)
        organiser.do("tournament", "enter", "cup", "--name", name)
    edit = "tournament", "edit", "cup"
    assert "'cy' has entered" in refusal(organiser.attempt(*edit, "--only", "ada,bo"), 1)
    assert "3 places" in refusal(organiser.attempt(*edit, "--players", 2), 1)
    assert organiser.json(*edit, "--players", 3)["state"] == "running"
    assert "cannot be edited" in refusal(organiser.attempt(*edit, "--games", 2), 1)
    assert "cannot be deleted" in refusal(organiser.attempt("tournament", "delete", "cup"), 1)


def test_deleting_tells_the_waiting_bots_and_frees_the_name(organiser, admin):
    organiser.do("tournament", "create", "cup")
    stream = admin.stream(admin.register("ada"), tournaments=["CUP"])
    stream.next("welcome")
    organiser.do("tournament", "delete", "cup")
    assert stream.next("tournament_over").cancelled
    assert organiser.json("tournament", "list") == {"tournaments": []}
    assert organiser.json("tournament", "create", "cup")["entrants"] == 0


def test_a_name_that_is_not_registered_is_pointed_out(organiser):
    organiser.do("register", "Ada")
    created = organiser.attempt("tournament", "create", "cup", "--only", "ADA,boo")
    assert (created.code, created.err.partition(".")[0]) == (0, "Not registered: boo")


def test_a_series_skips_a_date_when_cancelled_and_ends_when_deleted(organiser):
    def open_ones():
        listed = organiser.json("tournament", "list")["tournaments"]
        return {
            each["name"]: each["settings"]["start_at"] for each in listed if each["state"] == "open"
        }

    repeat = "--repeat", "every Friday at 18:00 Europe/Berlin", "--start-at", "2130-03-17 17:00Z"
    assert "every Friday at 18:00" in organiser.do("tournament", "create", "cup", *repeat)
    organiser.do("tournament", "create", "cup-3", "--start-at", "2130-01-01 0:00Z")
    organiser.do("tournament", "cancel", "cup-3")
    organiser.do("tournament", "cancel", "cup")
    assert open_ones() == {"cup-2": "2130-03-24T17:00:00Z"}
    organiser.do("tournament", "edit", "cup-2", "--start-at", "2130-03-23 17:00Z")
    organiser.do("tournament", "cancel", "cup-2")
    assert "repeats" in refusal(organiser.attempt("tournament", "edit", "cup", "--games", 2), 1)
    assert open_ones() == {"cup-4": "2130-03-31T16:00:00Z"}
    assert "ends its series" in organiser.do("tournament", "delete", "cup-4")
    assert open_ones() == {}


def test_a_frozen_tournament_lets_no_other_version_in(organiser, admin):
    organiser.do("tournament", "create", "cup", "--freeze-versions", "--players", 2, *PATIENT_CLOCK)
    tokens = [token_for(organiser.address, name) for name in ("ada", "bo")]
    ada, _ = (admin.stream(token, tournaments=["cup"], version="v1") for token in tokens)
    ada.next("game_started")
    with refused("FAILED_PRECONDITION", "frozen 'ada' at version 'v1'"):
        admin.stream(tokens[0], version="v2").next("welcome")
    organiser.play("cup", ["ada", "bo"])
    assert {version for game in organiser.games() for version in game["versions"]} == {"v1"}
    assert admin.stream(tokens[0], tournaments=["cup"], version="v2").next("welcome")


def test_a_series_goes_by_the_time_zones_that_every_node_has(tmp_path):
    """This machine's own rules, which are wrong, say that Berlin is always on UTC."""
    (tmp_path / "zones/Europe").mkdir(parents=True)
    (tmp_path / "zones/Europe/Berlin").write_bytes((files("tzdata.zoneinfo") / "UTC").read_bytes())
    with ServerProcess(tmp_path, PYTHONTZPATH=str(tmp_path / "zones")) as server:
        repeat = "--repeat", "Friday 18:00 Europe/Berlin", "--start-at", "2130-01-01 12:00Z"
        created = Organiser(server.start()).json("tournament", "create", "cup", *repeat)
    assert created["settings"]["repeat"]["next_start_at"] == "2130-01-06T17:00:00Z"


def test_a_file_and_flags_reach_the_server(organiser, tmp_path):
    file = tmp_path / "cup.toml"
    file.write_text('name = "cup"\nformat = "gauntlet"\ngames = 4\nbank = "0s"\nunrated = true')
    created = organiser.json(
        *("tournament", "create", "--file", file, "--games", 6, "--move-time", "250ms"),
        *("--only", "ada,bo", "--only", "cy", "--challenger", "bo"),
        *("--start-at", "25 Jan 2130 18:00 +01:00"),
    )
    assert (created["name"], created["format"], created["state"]) == ("cup", "gauntlet", "open")
    assert created["settings"] == {
        "games": 6,
        "players": None,
        "rounds": None,
        "move_time_ms": 250,
        "bank_ms": 0,
        "no_show_ms": 60_000,
        "max_rounds": 50,
        "unrated": True,
        "only": ["ada", "bo", "cy"],
        "start_at": "2130-01-25T17:00:00Z",
        "challenger": "bo",
        "freeze_versions": False,
        "submitted_only": False,
        "from": None,
        "top": None,
        "repeat": None,
    }


def test_a_final_names_the_bots_that_have_handed_nothing_in(organiser):
    organiser.hold("league", ["ada", "bo"], "--games", 1)
    flags = "--from", "league", "--top", 2, "--submitted-only"
    created = organiser.do("tournament", "create", "final", *flags)
    assert "0 of 2 have handed in. No working submission: " in created
