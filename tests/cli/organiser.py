"""Runs the command line as an organiser would, and bots for it to watch."""

import csv
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

from hanamikoji_cli import main
from hanamikoji_cli.remote.tokens import save_admin_token, token_for
from hanamikoji_client.bots import greedy, random
from hanamikoji_client.playing import play
from tests.processes import wait_for

# No game is lost on time, however busy the machine is.
PATIENT_CLOCK = ("--move-time", "1m", "--no-show", "2m")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def run(*arguments):
    """Runs one command in this process."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main([str(argument) for argument in arguments])
    return Outcome(code, out.getvalue(), err.getvalue())


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def refusal(outcome, code):
    """Gives the one line of a command that has failed properly."""
    assert (outcome.code, outcome.out) == (code, ""), outcome
    (line,) = outcome.err.splitlines()
    return line


@contextmanager
def dead_address(silent=False):
    """A port of our own that refuses connections, or takes them and never answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if silent:
            held.listen()
        yield f"127.0.0.1:{held.getsockname()[1]}"


class Organiser:
    """Someone on the machine where the server runs, so the admin token is saved."""

    def __init__(self, server):
        self.address = server.address
        save_admin_token(server.address, server.admin_token)

    @classmethod
    def as_default(cls, server, monkeypatch):
        """Other commands then go to this server too."""
        monkeypatch.setenv("HANAMIKOJI_SERVER", server.address)
        return cls(server)

    def attempt(self, *arguments):
        return run(*arguments, "--server", self.address)

    def do(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.code == 0, outcome
        return outcome.out

    def json(self, *arguments):
        return json.loads(self.do(*arguments, "--json"))

    def token(self, name):
        return self.json("register", name)["token"]

    def forfeits(self, name):
        return sum(self.json("bot", "show", name)["forfeits"].values())

    def hold(self, tournament, names, *flags):
        """Creates a tournament and has it played out. The first bot is the strong one."""
        self.do("tournament", "create", tournament, "--players", len(names), *PATIENT_CLOCK, *flags)
        self.play(tournament, names)

    def play(self, tournament, names, version="v1"):
        with ThreadPoolExecutor(len(names)) as pool:
            playing = [
                pool.submit(
                    play,
                    (random if place else greedy).choose,
                    server=self.address,
                    token=token_for(self.address, name),
                    tournament=tournament,
                    version=version,
                )
                for place, name in enumerate(names)
            ]
        for bot in playing:
            bot.result()

    def scores(self, tournament):
        """Each bot's wins, losses and draws, best first."""
        standings = self.json("tournament", "show", tournament)["standings"]
        return {row["name"]: (row["wins"], row["losses"], row["draws"]) for row in standings}

    def games(self, *flags):
        return [json.loads(line) for line in self.do("game", "export", *flags).splitlines()]

    def ladder(self, *flags):
        return {line["name"]: line["games"] for line in self.json("ladder", *flags)["ladder"]}

    def await_ladder(self, games):
        """Waits until the ladder, which is fitted a little after each result, has every game."""
        wait_for(lambda: sum(line["games"] for line in self.json("ladder")["ladder"]) == 2 * games)
