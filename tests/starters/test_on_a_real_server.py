import json
import re
from itertools import combinations

import pytest
import trustme

from hanamikoji_client.cli.new import STARTERS

GAMES = 10
ALL_GAMES = GAMES * len(list(combinations(STARTERS, 2)))


class Arena:
    """`hanamikoji serve`, and the organiser's commands."""

    def __init__(self, run, folder, *, tls):
        self._run, self._folder = run, folder
        self.trust = {}
        config = ""
        if tls:
            authority = trustme.CA()
            certificate = authority.issue_cert("localhost", "127.0.0.1")
            authority.cert_pem.write_to_path(folder / "ca.pem")
            certificate.cert_chain_pems[0].write_to_path(folder / "server.pem")
            certificate.private_key_pem.write_to_path(folder / "server.key")
            config = '[tls]\ncertificate = "server.pem"\nkey = "server.key"\n'
            self.trust = {"tls_ca": folder / "ca.pem"}
        (folder / "arena.toml").write_text(config)
        self.address = "127.0.0.1:0"
        self.start()

    def start(self):
        flags = ("--listen", self.address, "--data", "data", "--config", "arena.toml")
        self.server = self._run("hanamikoji", "serve", *flags)
        self.server.wait_for("listening on ")
        self.address = re.search(r"listening on \D*(\S+)", self.server.output)[1]

    def command(self, line):
        token = (self._folder / "data" / "admin.token").read_text().strip()
        settings = {"server": self.address, "admin_token": token, **self.trust}
        return self._run("hanamikoji", *line.split(), **settings).succeed().strip()

    def register_all(self):
        return {language: self.command(f"register {language}") for language in STARTERS}

    def create_cup(self, games=GAMES):
        # The clocks are long because five runtimes start at once on a machine that may be busy.
        clocks = "--move-time 10s --bank 60s --no-show 2m"
        self.command(f"tournament create Cup --players 5 --games {games} {clocks}")

    def records(self):
        lines = self.command("game export --tournament cup").splitlines()
        return [json.loads(line) for line in lines]


def forfeits(records):
    return [game for game in records if game["termination"] not in ("normal", "round_limit")]


@pytest.mark.parametrize("language", STARTERS)
def test_a_new_starter_passes_check(language, project, run):
    check = run("hanamikoji", "check", STARTERS[language].bot_argument, cwd=project(language))
    assert check.exit_code() == 0, check.output


def test_the_five_play_a_tournament_and_a_second_run_ends_at_once(run, start_bot, tmp_path):
    arena = Arena(run, tmp_path, tls=False)
    tokens = arena.register_all()
    arena.create_cup()
    settings = {"server": arena.address, "tournament": "cup", "bot_version": "v7"}
    for _ in range(2):
        bots = [start_bot(name, token=token, **settings) for name, token in tokens.items()]
        assert [bot.exit_code() for bot in bots] == [0] * 5, [bot.output for bot in bots]
    records = arena.records()
    assert len(records) == ALL_GAMES
    assert not forfeits(records)
    assert {version for game in records for version in game["versions"]} == {"v7"}


def test_the_five_finish_over_tls_though_the_server_is_killed(
    run, start_bot, tmp_path, dead_address
):
    arena = Arena(run, tmp_path, tls=True)
    tokens = arena.register_all()
    arena.create_cup(games=20 * GAMES)
    # The first address never answers. The second needs no tls://, given a certificate to trust.
    servers = f"tls://{dead_address}, {arena.address}"
    settings = {"server": servers, "tournament": "cup", "concurrency": 4, **arena.trust}
    bots = {name: start_bot(name, token=token, **settings) for name, token in tokens.items()}
    bots["go"].wait_for(": won")
    arena.server.kill()
    assert all(bot.running for bot in bots.values()), "the kill must come in mid-tournament"
    arena.start()
    for bot in bots.values():
        bot.succeed()
    records = arena.records()
    assert len(records) == 20 * ALL_GAMES
    assert not forfeits(records)


def test_none_trusts_an_unknown_certificate(run, start_bot, tmp_path):
    arena = Arena(run, tmp_path, tls=True)
    server = f"tls://localhost:{arena.address.rpartition(':')[2]}"
    for bot in [start_bot(language, token="unused", server=server) for language in STARTERS]:
        bot.wait_for("certifica")
