"""Starters that are handed in, and a whole class of submissions among failing machines."""

import time
from contextlib import ExitStack

import pytest

from hanamikoji.v1 import admin_pb2, game_pb2
from hanamikoji.v1 import submissions_pb2 as pb
from hanamikoji_cli import main
from hanamikoji_cli.starters import STARTERS
from hanamikoji_runner.program import parse_program
from hanamikoji_runner.submission.packing import pack
from tests.cli.organiser import Organiser
from tests.peers import Client, check_records
from tests.processes import ServerProcess, wait_for
from tests.runner.worker.workers import AFTER_ITS_TRIAL, SOUND, WorkerProcess, folder_with
from tests.server.cluster.services import ADMIN_TOKEN, Nats, start_nodes
from tests.server.rpc.by_hand import add_worker, listed, upload
from tests.soak import IS_SOAK
from tests.starters.commands import share_flags
from tests.starters.conftest import BUILD_PATIENCE_S

# A soak has a cluster's default times, and freezes a worker for a minute. Otherwise all is shorter.
KEEPALIVE_SECONDS, GRACE_SECONDS = (15, 60) if IS_SOAK else (2, 15)
SETTINGS = f"""
keepalive = "{KEEPALIVE_SECONDS}s"
recovery_grace = "{GRACE_SECONDS}s"
[ladder]
burst = 0
games_per_minute = 0
"""
ROUNDS, GAMES = 5 if IS_SOAK else 3, 4
PLAYED_OUT = (game_pb2.TERMINATION_NORMAL, game_pb2.TERMINATION_ROUND_LIMIT)
EXEC = {"bot_toml": 'run = "exec:sh bot.sh"', "bot_sh": "while read -r line; do echo 0; done"}
BROKEN = {
    "no-build": {"bot_toml": 'build = "false"', "bot_py": SOUND},
    "no-load": {"bot_py": "import no_such_library"},
    "no-answer": EXEC | {"bot_sh": "exit 1"},
    "crashes": {"bot_py": AFTER_ITS_TRIAL.format("1 / 0")},
    "cheats": {"bot_py": AFTER_ITS_TRIAL.format("return None")},
}


@pytest.mark.timeout(BUILD_PATIENCE_S)
@pytest.mark.parametrize("language", STARTERS)
def test_a_starter_can_be_submitted_and_plays(language, project, server, admin, tmp_path):
    folder, organiser = project(language), Organiser(server)  # Building it fills the cache.
    with WorkerProcess(tmp_path, server.address, add_worker(admin), *share_flags(language)):
        admin.create(players=2, games_per_pairing=2, submitted_only=True, move_time_ms=1000)
        for bot in (folder, "random"):
            organiser.do("submit", bot, "--tournament", "cup")
        admin.finished()
    assert [game.termination in PLAYED_OUT for game in admin.export(tournament="cup")] == [True] * 2


def the_class(folder):
    """Thirty folders, by name. Of the compiled starters, C++ is the quickest to build."""
    thinker = {"bot_py": AFTER_ITS_TRIAL.format("time.sleep(0.005)")}
    kinds = BROKEN | {f"py-{n}": thinker for n in range(14)} | {f"sh-{n}": EXEC for n in range(8)}
    folders = {
        name: folder_with(folder, name, **files, name_txt=name) for name, files in kinds.items()
    }
    assert main(["new", "cpp", str(folder / "cpp")]) == 0
    return folders | {f"cpp-{n}": folder / "cpp" for n in range(3)}


@pytest.mark.timeout(BUILD_PATIENCE_S)
@pytest.mark.parametrize("is_cluster", [False, True] if IS_SOAK else [True])
def test_a_swiss_comes_through_lost_workers_and_a_restart(is_cluster, request, tmp_path):
    with ExitStack() as stack:
        if is_cluster:
            url, nats = (
                request.getfixturevalue("postgres").new_database(),
                stack.enter_context(Nats()),
            )
            nodes = start_nodes(stack, tmp_path, url, nats.url, settings=SETTINGS)
        else:
            alone = ServerProcess(tmp_path / "server", HANAMIKOJI_ADMIN_TOKEN=ADMIN_TOKEN)
            nodes = [stack.enter_context(alone).start(SETTINGS)]
        addresses = [node.address for node in nodes] * 3
        admin = stack.enter_context(Client(addresses[0], ADMIN_TOKEN))
        token, flags = add_worker(admin), ["--concurrency", 1]
        folders = the_class(tmp_path / "class")
        doomed, sleeper = (
            stack.enter_context(
                WorkerProcess(tmp_path / f"worker{n}", ",".join(addresses[n:][:3]), token, *flags)
            )
            for n in (1, 2)
        )
        # The no-show time is shorter than the freeze, so a waiting bot taken for absent would show.
        settings = {"swiss_rounds": ROUNDS, "games_per_pairing": GAMES, "no_show_ms": 3000}
        admin.create(format="TOURNAMENT_FORMAT_SWISS", move_time_ms=1000, **settings)
        for name, folder in folders.items():
            author = admin.client(admin.register(name))
            upload(author, pack(parse_program(str(folder)), tmp_path).read_bytes())
            author.tournament("Enter")
        for n in (0, 1):
            bot = admin.prompt_bot(
                admin.register(f"laptop-{n}"), addresses[n:], tournaments=["cup"]
            )
            wait_for(lambda bot=bot: bot.welcomes)
        admin.tournament("Start")

        def play_on():
            goal = admin.games_played() + 20
            wait_for(lambda: admin.games_played() >= goal, BUILD_PATIENCE_S)

        def wait_until_both_are_busy():
            asking = admin_pb2.GetWorkersRequest()
            wait_for(lambda: admin.admin.GetWorkers(asking).workers[0].busy_slots == 2)

        play_on()
        wait_until_both_are_busy()
        doomed.kill()
        with sleeper.frozen():
            time.sleep(4 * KEEPALIVE_SECONDS)
        play_on()
        before_the_restart = admin.games_played()
        for node in nodes:
            node.kill()
            node.start()
        shown = admin.finished(seconds=BUILD_PATIENCE_S)
        games, submissions = admin.export(), listed(admin)
        assert all("Traceback" not in each.log_text for each in (*nodes, doomed, sleeper))

    assert before_the_restart < shown.tournament.games_played == len(games) == 16 * ROUNDS * GAMES
    assert len({(frozenset(p.name for p in g.players), g.number) for g in games}) == len(games)
    check_records(games)
    failed = {each.bot for each in submissions if each.state == pb.SUBMISSION_STATE_FAILED}
    assert failed == {"no-build", "no-load", "no-answer"}
    forfeited = {
        player.name
        for game in games
        for seat, player in enumerate(game.players)
        if game.termination not in PLAYED_OUT
        and not (game.HasField("winner") and game.winner == seat)
    }
    assert forfeited == BROKEN.keys()
