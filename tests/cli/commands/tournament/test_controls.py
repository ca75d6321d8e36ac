"""`tournament enter`, `withdraw`, `start`, `pause`, `resume` and `cancel`."""

from hanamikoji_cli.remote.calls import Remote
from hanamikoji_cli.remote.tokens import register_bot
from tests.cli.organiser import refusal


def test_a_tournament_is_started_paused_resumed_and_cancelled(organiser):
    organiser.do("tournament", "create", "cup")
    for name in ("ada", "bo"):
        organiser.do("register", name)
        organiser.do("tournament", "enter", "cup", "--name", name)
    steps = {"start": "running", "pause": "paused", "resume": "running"}
    assert {step: organiser.json("tournament", step, "cup")["state"] for step in steps} == steps
    shown = organiser.do("tournament", "show", "cup")
    assert "0 of 2 connected" in shown and "games left: ada, bo" in shown
    assert "It waits 1m for a bot that is not connected." in shown
    assert "cancelled" in organiser.do("tournament", "cancel", "cup")
    assert "cancelled" in organiser.do("tournament", "watch", "cup")


def test_a_tournament_with_rounds_to_come_gives_no_total_of_games(organiser):
    organiser.do("tournament", "create", "cup", "--format", "swiss", "--rounds", 3)
    for name in ("ada", "bo"):
        organiser.do("register", name)
        organiser.do("tournament", "enter", "cup", "--name", name)
    assert "round 1 of 3, 0 games played" in organiser.do("tournament", "start", "cup")


def test_an_author_enters_and_withdraws_only_their_own_bot(organiser, tmp_path, monkeypatch):
    organiser.do("tournament", "create", "cup")
    monkeypatch.setenv("HANAMIKOJI_HOME", str(tmp_path / "an author"))
    organiser.do("register", "ada")
    with Remote(organiser.address) as remote:
        token = register_bot(remote, "bo")
    assert organiser.json("tournament", "enter", "cup", "--name", "ada")["entrants"] == 1
    attempt = organiser.attempt("tournament", "enter", "cup", "--name", "bo")
    assert "HANAMIKOJI_TOKEN" in refusal(attempt, 1)
    monkeypatch.setenv("HANAMIKOJI_TOKEN", token)
    assert organiser.json("tournament", "enter", "cup")["entrants"] == 2
    refusal(organiser.attempt("tournament", "withdraw", "cup", "--name", "ada"), 1)
    assert organiser.json("tournament", "withdraw", "cup")["entrants"] == 1
    assert [s["name"] for s in organiser.json("tournament", "show", "cup")["standings"]] == ["ada"]
