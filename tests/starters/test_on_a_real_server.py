import json
from math import comb

import pytest
import trustme

from hanamikoji_cli.starters import STARTERS
from tests.processes import wait_for
from tests.starters.commands import share_flags
from tests.starters.conftest import BUILD_PATIENCE_S

GAMES = 10
MANY_GAMES = 200


class Arena:
    """`hanamikoji serve`, and the organiser's commands."""

    def __init__(self, run, server, folder):
        self._run, self._folder = run, folder
        self.server, self.address = server, server.address
        self.trust = {}

    def start_with_tls(self, name="127.0.0.1"):
        authority = trustme.CA()
        certificate = authority.issue_cert(name)
        authority.cert_pem.write_to_path(self._folder / "ca.pem")
        certificate.cert_chain_pems[0].write_to_path(self._folder / "server.pem")
        certificate.private_key_pem.write_to_path(self._folder / "server.key")
        self.trust = {"tls_ca": self._folder / "ca.pem"}
        self.server.start('[tls]\ncertificate = "server.pem"\nkey = "server.key"\n')

    def command(self, line):
        settings = {"server": self.address, "admin_token": self.server.admin_token, **self.trust}
        return self._run("hanamikoji", *line.split(), **settings).succeed().strip()

    def register_all(self, languages):
        return {language: self.command(f"register {language}") for language in languages}

    def create_cup(self, players, games):
        # The clocks are long because all the runtimes start at once on a machine that may be busy.
        clocks = "--move-time 10s --bank 60s --no-show 2m"
        self.command(f"tournament create Cup --players {players} --games {games} {clocks}")

    def records(self, which="--tournament cup"):
        lines = self.command(f"game export {which}").splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def arena(run, server_process, tmp_path):
    return Arena(run, server_process, tmp_path)


def forfeits(records):
    return [game for game in records if game["termination"] not in ("normal", "round_limit")]


@pytest.mark.parametrize("language", STARTERS)
def test_a_new_starter_passes_check_as_a_folder(language, project, run):
    printed = run("hanamikoji", "check", ".", cwd=project(language)).succeed(BUILD_PATIENCE_S)
    # The others need libraries, which are not shared here.
    outcome = "passed  " if language in ("cpp", "python") else "untested"
    assert f"{outcome}  plays as a submission" in printed


def test_what_tsc_has_left_in_a_folder_does_not_stop_its_build_as_a_submission(project, run):
    flags = share_flags("typescript")
    checked = run("hanamikoji", "check", ".", *flags, cwd=project("typescript"))
    assert "passed    plays as a submission" in checked.succeed(BUILD_PATIENCE_S)


@pytest.mark.parametrize("language", ["go"])
def test_a_starter_passes_check_as_a_command(language, project, run):
    run("hanamikoji", "check", "grpc:go run .", cwd=project(language)).succeed()


@pytest.mark.parametrize("language", STARTERS)
def test_a_folder_plays_a_match_and_keeps_its_version_when_built_again(language, project, run):
    folder = project(language)

    def version_in_a_match():
        # Saved inside the folder, where they must not count as a change to the bot.
        saved = folder / "games.jsonl"
        match = ["match", f"./{folder.name}", "greedy", "--games", "4", "--json", "--save", saved]
        json.loads(run("hanamikoji", *match, cwd=folder.parent).succeed())
        records = [json.loads(line) for line in saved.read_text("utf-8").splitlines()]
        assert len(records) == 4
        assert not forfeits(records)
        (version,) = {game["versions"][game["players"].index(folder.name)] for game in records}
        return version

    assert version_in_a_match() == version_in_a_match() != "default"


def test_they_all_play_a_tournament_and_a_second_run_ends_at_once(languages, arena, start_bot):
    arena.server.start()
    tokens = arena.register_all(languages)
    arena.create_cup(len(tokens), GAMES)
    settings = {"server": arena.address, "tournament": "cup", "bot_version": "v7"}
    for _ in range(2):
        bots = [start_bot(name, token=token, **settings) for name, token in tokens.items()]
        for bot in bots:
            bot.succeed()
    records = arena.records()
    assert len(records) == GAMES * comb(len(tokens), 2)
    assert not forfeits(records)
    assert {version for game in records for version in game["versions"]} == {"v7"}


def test_they_all_finish_over_tls_though_the_server_is_killed(
    languages, arena, start_bot, dead_address
):
    arena.start_with_tls()
    tokens = arena.register_all(languages)
    arena.create_cup(len(tokens), MANY_GAMES)
    # The first address never answers. The second needs no tls://, given a certificate to trust.
    servers = f"tls://{dead_address}, {arena.address}"
    settings = {"server": servers, "tournament": "cup", "concurrency": 4, **arena.trust}
    bots = {name: start_bot(name, token=token, **settings) for name, token in tokens.items()}
    bots[languages[1]].wait_for(": won")
    arena.server.kill()
    assert all(bot.running for bot in bots.values()), "the kill must come in mid-tournament"
    arena.server.start()
    for bot in bots.values():
        bot.succeed()
    records = arena.records()
    assert len(records) == MANY_GAMES * comb(len(tokens), 2)
    assert not forfeits(records)


@pytest.mark.parametrize("language", STARTERS)
def test_a_new_version_takes_over_between_games(language, arena, start_bot):
    ladder = '[ladder]\nmove_time = "60s"\nburst = 1000000\n'
    arena.server.start(f'keepalive = "1s"\n{ladder}')

    def start(token, version):
        return start_bot(language, server=arena.address, token=token, bot_version=version)

    def has_played(version):
        games = arena.records("--bot ada")
        return any(game["versions"][game["players"].index("ada")] == version for game in games)

    token = arena.command("register ada")
    start(arena.command("register rival"), "v1")
    old = start(token, "v1")
    wait_for(lambda: has_played("v1"))
    new = start(token, "v2")
    old.succeed()
    assert "version 'v2' of 'ada' has taken over" in old.output
    wait_for(lambda: has_played("v2"))
    assert new.running, new.output
    assert not forfeits(arena.records("--bot ada"))


@pytest.mark.parametrize("fault", ["unknown authority", "another name"])
def test_none_accepts_a_bad_certificate(languages, fault, arena, start_bot):
    arena.start_with_tls("localhost" if fault == "another name" else "127.0.0.1")
    trust = arena.trust if fault == "another name" else {}
    settings = {"server": f"tls://{arena.address}", "token": "unused", **trust}
    for bot in [start_bot(language, **settings) for language in languages]:
        bot.wait_for("certifica|alternative name")
