"""Games of real submissions, in the sandboxes of a real worker."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.cli.organiser import refusal
from tests.peers import Client
from tests.processes import started, wait_for
from tests.runner.worker.hosts import terminations
from tests.runner.worker.workers import (
    AFTER_ITS_TRIAL,
    SOUND,
)

# By the name of the tournament: what the bot does there, how it loses, and words of its fault.
FAULTS = {
    "raises": ("raise ValueError('caf\\udce9')", "crash", "ValueError"),
    "dies": ("os._exit(7)", "crash", "code 7"),
    "illegal": ("return 'nonsense'", "illegal_action", "nonsense"),
    "hog": ("self.hoard = bytearray(b'x') * 400_000_000", "memory_limit", "200 MB"),
    "hangs": ("time.sleep(60)", "hang", "hangs"),
    "late": ("think(0.4)", "timeout", "time"),
}
_FAILING = [
    "print('about to fail')",
    *(f"if self.game.tournament.startswith({key!r}): {does}" for key, (does, *_) in FAULTS.items()),
]
FAILS_IN_SEAT_0 = f"""
def think(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
{AFTER_ITS_TRIAL}""".replace('"trial"', '"trial" and self.game.seat == 0').format(
    "\n            ".join(_FAILING)
)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bots_own_fault_loses_one_game(host, fault):
    _, termination, words = FAULTS[fault]
    name, flags = host.shared(FAILS_IN_SEAT_0), ("--move-time", "300ms", "--bank", "0s")
    games = host.finished(host.begin([name, host.shared()], "--games", 3, *flags, title=fault))
    by_seat = {(game["players"].index(name), game["termination"]) for game in games}
    assert by_seat == {(0, termination), (1, "normal")}
    lost = next(game["id"] for game in games if game["termination"] == termination)
    (log,) = wait_for(lambda: [log for log in host.logs(name) if log["id"] == lost])
    assert words in log["fault"]
    assert re.search("(?s)about to fail.*The position", log["output"])
    assert host.json("bot", "show", name)["forfeits"][termination] > 0


def test_a_bot_that_keeps_failing_is_paused_and_only_its_author_learns_more(host, monkeypatch):
    name = host.accepted(AFTER_ITS_TRIAL.format("raise ValueError('my secret plan')"))
    host.finished(host.begin([name, host.shared()], "--games", 5))
    host.logs(name)
    assert "my secret plan" in host.do("bot", "show", name)
    monkeypatch.setenv("HANAMIKOJI_HOME", str(host.folder / "stranger"))
    shown = host.do("bot", "show", name)
    assert ("paused" in shown, "crash" in shown, "secret" in shown) == (True, True, False)
    assert "no token" in refusal(host.attempt("bot", "logs", name), 1)


def test_each_game_has_its_own_output_and_a_start_or_a_sleep_is_not_charged(host):
    talk = "print(self.game.game_id, self.games, '\\x1b[2J'); time.sleep(0.02)"
    name = host.accepted("import time; time.sleep(0.6)" + AFTER_ITS_TRIAL.format(talk))
    flags = "--games", 3, "--move-time", "300ms", "--bank", "0s", "--max-rounds", 1
    games = host.finished(host.begin([name, host.shared()], *flags))
    assert {*terminations(games)} <= {"normal", "round_limit"}
    said = {log["id"]: set(log["output"].splitlines()) for log in host.logs(name, 3)}
    assert said == {game["id"]: {f"{game['id']} {n} \x1b[2J"} for n, game in enumerate(games, 1)}
    assert "\x1b" not in host.do("bot", "logs", name)
    assert host.json("bot", "show", name)["time_used_ms"] < 18 * 20


SNOOP = """
import glob, json, os, socket
def look():
    found = {"environment": dict(os.environ), "processes": [], "files": [], "network": []}
    for process in glob.glob("/proc/[0-9]*"):
        for part in ("cmdline", "environ"):
            try: found["processes"].append(open(f"{process}/{part}").read())
            except OSError: pass
    for top in PLACES:
        for folder, _, names in os.walk(top):
            found["files"] += [os.path.join(folder, name) for name in names]
    try:
        socket.create_connection(("127.0.0.1", PORT), 1)
        found["network"].append("the arena")
    except OSError: pass
    found["network"] += [name for _, name in socket.if_nameindex() if name != "lo"]
    found["sockets"] = [fd for fd in glob.glob("/proc/*/fd/*") if "socket" in os.path.realpath(fd)]
    text = json.dumps(found)
    secrets = [each for each in SECRETS if each[::-1] in text]
    del found["environment"], found["processes"]
    print(json.dumps(found | {"secrets": secrets}))
"""


def test_a_submission_finds_no_token_no_other_code_no_network_and_no_opponent(host, shared_arena):
    server, worker, token, _ = shared_arena
    (worker.home.parent / "shared.txt").write_text("")
    (worker.home / "a.token").write_text(token)
    opponent = host.accepted(
        bot_toml='run = "exec:python3 -u rival.py the-rivals-process"',
        rival_py="import sys\nfor line in sys.stdin: print(0)",
    )
    # Backwards, or the bot would find them in its own code.
    secrets = [each[::-1] for each in (token, server.admin_token, "the-rivals-process")]
    places = [
        str(worker.home.parent),
        os.environ["HANAMIKOJI_HOME"],
        str(host.folder),
        "/submission",
    ]
    given = f"PLACES, PORT, SECRETS = {places}, {server.address.split(':')[1]}, {secrets}"
    code = given + SNOOP + AFTER_ITS_TRIAL.format("look()")
    snoop = host.accepted(code, bot_toml="build = \"python3 -B -c 'import bot; bot.look()'\"")
    in_the_build = next(line for line in host.last.err.splitlines() if line.startswith("{"))
    host.finished(host.begin([snoop, opponent], "--games", 1))
    for line in in_the_build, host.logs(snoop)[0]["output"].splitlines()[-1]:
        found = json.loads(line)
        names = {Path(file).name for file in found.pop("files") if "__pycache__" not in file}
        assert names == {"shared.txt", "worker.log", "bot.py", "bot.toml"}
        assert found == {"secrets": [], "network": [], "sockets": []}


LISTENER = """
import time
from hanamikoji_client import Bot
class Mine(Bot):
    def on_round_scored(self, notice): print("scored", notice.round)
    def on_game_over(self, notice): print("over", notice.termination)
    def choose(self, decision):
        time.sleep(0.04 * (self.game != "trial"))
        return decision.legal_actions[0]
    def on_game_started(self, notice): self.game = notice.tournament
"""


@pytest.mark.parametrize("is_opponent_hosted", [True, False])
def test_a_bot_hears_of_each_round_once_whoever_its_opponent_is(host, is_opponent_hosted):
    name, opponent = host.accepted(LISTENER), host.shared() if is_opponent_hosted else "rival"
    with Client(host.address) as client:
        if not is_opponent_hosted:
            client.prompt_bot(client.register(opponent))
        games = host.finished(host.begin([name, opponent], "--games", 2))
    heard = {log["id"]: log["output"].splitlines() for log in host.logs(name, 2)}
    assert heard == {
        game["id"]: [*(f"scored {n + 1}" for n in range(len(game["rounds"]))), "over normal"]
        for game in games
    }


def test_a_connection_plays_in_place_of_a_submission_except_where_code_is_asked_for(host):
    name, opponent = host.accepted(SOUND), host.shared()
    submitted = host.json("bot", "show", name)["version"]

    def version_in(*flags):
        (game,) = host.finished(host.begin([name, opponent], "--games", 1, *flags))
        return game["versions"][game["players"].index(name)]

    flags = "--name", name, "--bot-version", "laptop", "--server", host.address
    with started("play", "random", *flags):
        wait_for(lambda: host.json("bot", "show", name)["online"])
        assert (version_in(), version_in("--submitted-only")) == ("laptop", submitted)
    wait_for(lambda: not host.json("bot", "show", name)["online"])
    assert version_in() == submitted == host.json("bot", "show", name)["version"]
