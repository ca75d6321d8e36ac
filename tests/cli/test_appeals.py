"""Voiding, awarding and playing games again, through the real commands."""

import pytest

from tests.cli.organiser import PATIENT_CLOCK, refusal

NAMES = ["ada", "bo", "cy", "di"]


@pytest.fixture
def league(organiser):
    organiser.hold("league", NAMES[:3], "--games", 4)
    organiser.await_ladder(12)
    return organiser.scores("league")


def test_a_void_that_is_undone_leaves_no_trace(organiser, league):
    ladder, profile = organiser.json("ladder"), organiser.json("bot", "show", "bo")
    assert organiser.json("admin", "void", "--bot", "bo") == {"voided": 8}
    assert organiser.scores("league")["bo"] == (0, 0, 0)
    assert organiser.json("admin", "unvoid", "--bot", "bo", "--opponent", "ada") == {"unvoided": 4}
    assert organiser.json("admin", "unvoid", "--tournament", "league") == {"unvoided": 4}
    assert (organiser.scores("league"), organiser.json("ladder")) == (league, ladder)
    assert organiser.json("bot", "show", "bo")["opponents"] == profile["opponents"]


def test_awarded_games_count_in_the_standings_and_not_in_the_ratings(organiser, league):
    organiser.do("admin", "void", "--bot", "ada")
    others = organiser.scores("league")
    assert organiser.json("admin", "void", "--bot", "ada", "--award") == {"voided": 8}
    assert organiser.json("admin", "void", "--bot", "ada", "--award") == {"voided": 0}

    awarded = {name: (won + 4, lost, drawn) for name, (won, lost, drawn) in others.items()}
    assert organiser.scores("league") == awarded | {"ada": (0, 8, 0)}
    assert organiser.ladder() == {"bo": 4, "cy": 4}
    for game in organiser.games("--bot", "ada", "--voided"):
        assert game["disqualified"] == [game["players"].index("ada")]
    assert "disqualified" in organiser.do("game", "show", game["id"])
    assert organiser.do("game", "list", "--voided").count("awarded against ada") == 8
    against = {row["name"]: row["wins"] for row in organiser.json("bot", "show", "bo")["opponents"]}
    assert sum(against.values()) == awarded["bo"][0]

    organiser.do("admin", "void", "--bot", "bo", "--award")
    assert organiser.scores("league") == {"cy": (8, 0, 0), "ada": (0, 8, 0), "bo": (0, 8, 0)}
    organiser.do("admin", "unvoid", "--tournament", "league")
    assert organiser.scores("league") == league


def test_one_bots_appeal_does_not_undo_anothers_disqualification(organiser, league):
    organiser.do("admin", "void", "--bot", "ada", "--award")
    ruled = organiser.scores("league")
    for flags in (), ("--award",):
        organiser.do("admin", "void", "--bot", "bo", *flags)
        organiser.do("admin", "unvoid", "--bot", "bo")
        assert organiser.scores("league") == ruled
    redone = organiser.json("admin", "redo", "--tournament", "league", "--bot", "bo")
    assert (redone["redone"], sorted(redone["bots"])) == (4, ["bo", "cy"])


def test_a_bot_that_was_wrongly_banned_plays_its_games_after_all(organiser):
    organiser.do("tournament", "create", "league", "--games", 2, *PATIENT_CLOCK)
    for name in NAMES:
        organiser.do("register", name)
        organiser.do("tournament", "enter", "league", "--name", name)
    organiser.do("tournament", "start", "league")
    for name in ("cy", "di"):
        organiser.do("admin", "ban", name)
    organiser.play("league", ["ada", "bo"])
    assert organiser.scores("league")["cy"] == (0, 6, 0)

    organiser.do("admin", "unban", "cy")
    redone = organiser.json("admin", "redo", "--tournament", "league", "--bot", "cy")
    assert {**redone, "bots": sorted(redone["bots"])} == {
        "redone": 4,
        "bots": NAMES[:3],
        "withdrawn": ["di"],
        "paused": True,
    }
    assert organiser.json("admin", "unvoid", "--bot", "cy") == {"unvoided": 0}
    organiser.do("tournament", "resume", "league")
    organiser.play("league", NAMES[:3])

    shown = organiser.json("tournament", "show", "league")
    assert (shown["state"], shown["games_played"], shown["games_scheduled"]) == ("finished", 12, 12)
    games = organiser.games("--bot", "cy", "--opponent", "ada", "--voided")
    assert [(game["termination"] == "no_show", game["redone"]) for game in games] == [
        *[(True, True)] * 2,
        *[(False, False)] * 2,
    ]


@pytest.mark.parametrize("format", ["swiss", "knockout"])
def test_only_games_that_no_round_was_built_on_are_played_again(organiser, format):
    organiser.hold("cup", NAMES, "--format", format, "--games", 3)
    before, redo = organiser.scores("cup"), ("admin", "redo", "--tournament", "cup")
    bot, opponent = organiser.json("tournament", "show", "cup", "--pairings")["pairings"][-1][
        "players"
    ]
    assert "round 2 was paired" in refusal(organiser.attempt(*redo, "--bot", bot), 1)
    assert organiser.scores("cup") == before

    last_game = organiser.games("--bot", bot, "--opponent", opponent)[-1]
    assert organiser.json(*redo, last_game["id"])["redone"] == 1
    organiser.do("tournament", "resume", "cup")
    organiser.play("cup", [bot, opponent])
    assert sum(organiser.scores("cup")[bot]) == sum(before[bot])


def test_a_league_stands_while_a_final_is_built_on_it(organiser, league):
    organiser.do("tournament", "create", "final", "--from", "league", "--top", 2)
    redo = "admin", "redo", "--tournament", "league", "--bot", "bo"
    assert "'final' comes from 'league'" in refusal(organiser.attempt(*redo), 1)
    organiser.do("tournament", "delete", "final")
    assert organiser.json(*redo)["redone"] == 8
    organiser.do("tournament", "cancel", "league")
    assert "cancelled" in refusal(organiser.attempt(*redo), 1)


@pytest.mark.parametrize(
    "command",
    [
        "unvoid",
        "redo --bot ada",
        "redo --tournament cup",
        "void 1-1 --opponent bo",
        "void --tournament league --award",
    ],
)
def test_an_appeal_must_say_which_games(organiser, league, command):
    refusal(organiser.attempt("admin", *command.split()), 2)
    assert organiser.scores("league") == league
