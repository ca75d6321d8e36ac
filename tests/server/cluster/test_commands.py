"""Commands that go through a node other than the leader, or arrive while there is no leader."""

import json
import os
from contextlib import ExitStack
from functools import partial

import psycopg

from tests.cli.organiser import Organiser
from tests.peers import Client
from tests.processes import started, wait_for
from tests.server.cluster.services import ADMIN_TOKEN, Nats, is_serving, start_nodes


def start_leader_and_follower(stack, folder, url, settings):
    nodes = start_nodes(stack, folder, url, stack.enter_context(Nats()).url, 2, settings)
    for node in nodes:
        wait_for(partial(is_serving, stack.enter_context(Client(node.address))))
    joined = nodes[0].logged("joined the arena")[-1]
    return nodes if joined["node"] == joined["leader"] else nodes[::-1]


def test_commands_wait_for_the_next_leader_and_say_so_once(postgres, tmp_path):
    with ExitStack() as stack:
        url, settings = postgres.new_database(), 'cluster = { lease = "3s" }'
        leader, survivor = start_leader_and_follower(stack, tmp_path, url, settings)
        admin = stack.enter_context(Client(survivor.address, ADMIN_TOKEN))
        admin.create(players=2, games_per_pairing=2)
        token = admin.register("ada")
        database = stack.enter_context(psycopg.connect(url, autocommit=True))
        leader.kill()
        # The test decides when the lease runs out, however slow the machine is.
        database.execute("UPDATE lease SET holder = 'away', epoch = epoch + 1, expires_at = 2^62")
        wait_for(lambda: len(survivor.logged("joined the")) > 1)
        wait_for(lambda: not is_serving(admin))

        def start(*arguments, **environment):
            where = "--server", f"{leader.address},{survivor.address}"
            return stack.enter_context(started(*arguments, *where, env=os.environ | environment))

        play = "play", "random", "--tournament", "cup"
        commands = [
            start("ladder", "--json"),
            start("tournament", "watch", "cup", "--json"),
            start(*play, "--name", "bob"),
            start(*play, HANAMIKOJI_TOKEN=token),
        ]
        for command in commands:
            assert "Waiting up to 30 s" in command.stderr.readline()
        database.execute("UPDATE lease SET expires_at = 0")
        outputs = [(command.stdout.read(), command.stderr.read()) for command in commands]
        assert [command.wait() for command in commands] == [0] * 4, outputs
    assert not [err for _, err in outputs if "Waiting up to" in err]
    assert "ladder" in json.loads(outputs[0][0])
    assert json.loads(outputs[1][0])["state"] == "finished"


def test_a_named_admin_runs_the_arena_through_a_follower(postgres, tmp_path, monkeypatch):
    with ExitStack() as stack:
        url, settings = postgres.new_database(), 'ladder = { move_time = "1m" }'
        _, follower = start_leader_and_follower(stack, tmp_path, url, settings)
        organiser = Organiser(follower)
        monkeypatch.setenv("HANAMIKOJI_ADMIN_TOKEN", organiser.do("admin", "grant", "Ito").strip())
        organiser.hold("league", ["ada", "bo", "cy"], "--games", 2, "--freeze-versions")

        def do(*commands):
            return [organiser.json(*command.split()) for command in commands][-1]

        do("admin void --bot cy --award", "admin redo --tournament league --bot ada")
        do("tournament resume league")
        organiser.play("league", ["ada", "bo"])
        assert organiser.scores("league")["cy"] == (0, 4, 0)
        assert len(organiser.games("--bot", "ada", "--opponent", "bo", "--version", "v1")) == 2
        do("season start second", "bot accept-challenges bo", "admin unvoid --bot cy")
        assert organiser.ladder("--season", "first") == dict.fromkeys(["ada", "bo", "cy"], 4)
        assert do("bot show ada")["history"]
        organiser.play(do("challenge bo --name ada --games 1 --no-wait")["name"], ["ada", "bo"])
        assert organiser.json("admin", "prune", "--before", "0s ago", "--yes") == {"pruned": 1}
        do("tournament create final --from league --top 2", "tournament edit final --games 3")
        do("admin rename ada zoe", "admin erase bo --yes", "tournament delete final")
        assert set(organiser.scores("league")) == {"zoe", "erased-2", "cy"}
        assert {entry["actor"] for entry in do("admin log")["log"][:-1]} == {"Ito"}
