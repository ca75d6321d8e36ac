"""The page on how to enter."""

import shlex

import pytest

from hanamikoji.embedded import ThrowawayServer
from hanamikoji_cli.remote.public_addresses import public_addresses
from tests.cli.organiser import Organiser, run
from tests.cli.pages.timed_site import timed_site
from tests.peers import Client
from tests.processes import started, wait_for
from tests.runner.worker.workers import NO_LADDER, WorkerProcess
from tests.server.rpc.by_hand import add_worker


def commands(page, within="main"):
    lines = map(shlex.split, page.texts("pre", within))
    return [words[1:] for words in lines if words[0] == "hanamikoji"]


def offers(page):
    return [(words[0], words[-1]) for words in commands(page, "#tournaments")]


def filled_in(words, name, code):
    return [{"NAME": name, "CODE": code}.get(word, word) for word in words]


def test_its_commands_lead_to_a_game():
    with (
        ThrowawayServer(registration="invitation") as server,
        Client(server.address, server.admin_token) as admin,
        timed_site(server.address) as site,
    ):
        organiser = Organiser(server)
        codes = [each["code"] for each in organiser.json("admin", "invite", 2)["invitations"]]
        add_worker(admin)
        admin.create(players=2, games_per_pairing=1)
        admin.prompt_bot(admin.register("ada", invitation=codes[0]), tournaments=["cup"])
        new, match, *_, submit, play = commands(site.read("enter"))
        assert (submit[0], submit[1:]) == ("submit", play[1:])
        for words in new, [*match[:-1], "1"], filled_in(play, "bo", codes[1]):
            assert (outcome := run(*words)).code == 0, outcome
        assert sorted(organiser.games()[0]["players"]) == ["ada", "bo"]


@pytest.mark.long
def test_its_commands_lead_to_a_game_by_play_and_by_submit(bubblewrap, tmp_path):
    """tests/release/test_wheel.py installs the file that it offers."""
    with (
        ThrowawayServer(registration="invitation") as server,
        Client(server.address, server.admin_token) as admin,
        WorkerProcess(tmp_path / "worker", server.address, add_worker(admin), "--concurrency", 1),
        timed_site(server.address) as site,
    ):
        organiser = Organiser(server)
        codes = [each["code"] for each in organiser.json("admin", "invite", 2)["invitations"]]
        new, match, submit, play = commands(site.read("enter"))

        for words in new, [*match[:-1], "2"], filled_in(submit, "ada", codes[0]):
            assert (outcome := run(*words)).code == 0, outcome
        with started(*filled_in(play, "bo", codes[1])):
            assert sorted(wait_for(organiser.games)[0]["players"]) == ["ada", "bo"]

        organiser.do("tournament", "create", "cup", "--players", 2, "--games", 1)
        organiser.play("cup", ["ada", "bo"], version="connected")
        hosted = organiser.json("bot", "show", "ada")["hosting"]["version"]
        wait_for(lambda: not organiser.json("bot", "show", "ada")["online"])
        assert site.read("bot/ada").texts("dt")[0] == f"Rating of {hosted}"


def test_it_offers_only_what_can_be_entered():
    with (
        ThrowawayServer(ladder=NO_LADDER) as server,
        Client(server.address, server.admin_token) as admin,
        timed_site(server.address) as site,
    ):
        admin.create("Friday cup")
        admin.create("code", submitted_only=True)
        admin.create("named", allowed_bots=["ada", "bo"])
        admin.create("kept", format="TOURNAMENT_FORMAT_GAUNTLET", players=2, challenger="cy")
        admin.create("begun", players=2)
        for name in "ada", "bo":
            admin.register(name)
            admin.tournament("Enter", "begun", bot=name)
        admin.tournament("Enter", "kept", bot="ada")
        page = site.read("enter")
        assert offers(page) == [("play", "Friday cup")]
        assert page.texts("h3") == ["Friday cup"]
        assert (commands(page, "#ladder"), "--invite" in commands(page)[-1]) == ([], False)

        add_worker(admin)
        page = site.read("enter")
        assert offers(page) == [
            ("submit", "Friday cup"),
            ("play", "Friday cup"),
            ("submit", "code"),
        ]


def test_our_own_server_is_given_by_the_address_that_others_can_reach(monkeypatch):
    module = "hanamikoji_cli.remote.public_addresses"
    monkeypatch.setattr(f"{module}.reachable", lambda own: [own._replace(host="192.0.2.7")])
    assert public_addresses(None, "127.0.0.1:1")[0].host == "127.0.0.1"
    monkeypatch.setattr(f"{module}.local_fingerprint", lambda _node: "ab" * 32)
    assert public_addresses(None, "127.0.0.1:1")[0].host == "192.0.2.7"
    assert public_addresses("127.0.0.1:2", "127.0.0.1:1")[0].target == "127.0.0.1:2"
