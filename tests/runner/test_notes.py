"""What a bot prints while it decides is saved beside that move."""

import json
import os
import signal
import subprocess
import zipfile
from contextlib import suppress

import pytest

from hanamikoji.game.records import read_record
from hanamikoji.game.replay import replay
from hanamikoji.game.view import view_of
from hanamikoji_cli import main
from hanamikoji_cli.commands import play_file
from hanamikoji_cli.commands.play_file import PlayFile
from hanamikoji_cli.remote.calls import Unreachable
from hanamikoji_client.record_files import LONGEST_RECORD
from hanamikoji_runner.notes import BYTES_FOR_A_GAME, BYTES_FOR_A_MOVE, Notes
from tests.processes import HANAMIKOJI, read_until, started, wait_for
from tests.runner.cups import cup
from tests.runner.programs import as_program, invoke, match, records, written
from tests.server.game.playing import state_after

WITH_THE_SDK = """
    import sys
    from hanamikoji_client import Bot, play

    class Talker(Bot):
        def on_round_scored(self, notice):
            {between}

        def choose(self, decision):
            view = decision.view
            {first}
            print(f"{{decision.game_id}} at", flush=True)
            place = f"{{view.round}}.{{len(view.moves) + 1}}"
            print(place, "é", end="", file=sys.stderr, flush={flush})
            return decision.legal_actions[0]

    print("loaded", flush=True)
    play(Talker)
"""
WITH_LINES = """
    import json, sys
    for line in sys.stdin:
        decision = json.loads(line)
        view = decision["view"]
        place = f"{view['round']}.{len(view['moves']) + 1}"
        sys.stderr.buffer.write(f"{decision['game_id']} at\\n{place} é\\n".encode())
        sys.stderr.flush()
        print(0, flush=True)
"""


def talker(folder, kind="python", first="pass"):
    if kind == "exec":
        return f"talker={as_program(kind, written(folder, WITH_LINES))}"
    # A grpc: bot is not waited for after a notice.
    between = "pass" if kind == "grpc" else "print('scored')"
    bot = written(folder, WITH_THE_SDK.format(between=between, first=first, flush=kind == "grpc"))
    if kind == "zip":
        with zipfile.ZipFile(folder / "talker.zip", "w") as archive:
            archive.write(bot, "bot.py")
        return folder / "talker.zip"
    return f"talker={as_program(kind, bot) if kind == 'grpc' else bot}"


def assert_each_note_is_beside_its_move(games, count):
    assert len(games) == count
    for record in map(read_record, games):
        for step in replay(record):
            place = f"{step.before.round}.{len(step.before.moves) + 1}"
            is_own = record.players[step.before.mover] == "talker"
            assert step.note == (f"{record.id} at\n{place} é" if is_own else "")


@pytest.mark.parametrize("kind", ["python", "exec", "grpc", "zip"])
def test_match_saves_each_note_beside_its_move(request, tmp_path, kind):
    if kind == "zip":
        request.getfixturevalue("bubblewrap")
    done = invoke("match", talker(tmp_path, kind), "random", "--games", 10, "--save", "games")
    assert done.returncode == 0, done.stderr
    assert_each_note_is_beside_its_move(records(tmp_path / "games"), 10)
    assert ("1-10 at" in done.stderr) == (kind != "zip")
    assert main(["verify", "games"]) == 0


@pytest.mark.parametrize("kind", ["python", "exec", "grpc"])
def test_play_adds_its_games_and_the_server_gets_no_note(organiser, tmp_path, kind):
    earlier = {"rounds": [], "winner": 0, "termination": "no_show"}
    (tmp_path / "games").write_text(json.dumps(earlier))  # An editor may drop the last line's end.
    with cup(organiser, "--games 6"):
        flags = "--tournament", "cup", "--concurrency", 2, "--save", "games"
        done = invoke("play", talker(tmp_path, kind), *flags)
    assert done.returncode == 0, done.stderr
    first, *games = records(tmp_path / "games")
    assert first == earlier
    assert_each_note_is_beside_its_move(games, 6)
    for game in games:
        for played in game["rounds"]:
            del played["notes"]
        assert organiser.json("game", "show", game["id"]) == game


def test_play_saves_the_note_of_a_crash_and_of_a_game_that_it_resigns_on_leaving(
    organiser, tmp_path
):
    source = """
        import pathlib, time
        def choose(decision):
            if not pathlib.Path("crashed").exists():
                pathlib.Path("crashed").touch()
                print("about to crash")
                1 / 0
            if len(decision.view.moves) > 4:
                print("stuck")
                time.sleep(600)
            print("fine")
            return decision.legal_actions[0]
    """
    command = "play", written(tmp_path, source), "--tournament", "cup", "--save", "games"
    with cup(organiser, "--games 2 --bank 10m"), started(*command) as process:
        read_until(process.stderr, "stuck")
        process.send_signal(signal.SIGINT)
        read_until(process.stderr, "Finishing")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    crashed, resigned = (game["rounds"][0]["notes"] for game in records(tmp_path / "games"))
    assert list(crashed.values()) == ["about to crash"]
    assert next(iter(resigned.values())) == "fine"


def test_play_adds_nothing_to_a_file_of_another_kind(tmp_path, capsys):
    bot = written(tmp_path, "def choose(decision): ...")
    assert main(["play", str(bot), "--save", str(bot)]) == 1
    assert "is not a file of games" in capsys.readouterr().err
    assert bot.read_text() == "def choose(decision): ..."


def test_a_game_is_saved_once_the_server_is_back_and_an_aborted_one_never(
    organiser, tmp_path, monkeypatch, capsys
):
    with cup(organiser, "--games 1"):
        assert main(["play", "greedy", "--tournament", "cup"]) == 0
    real, outages = play_file.Remote, [Unreachable("it is down")] * 3

    def remote(server):
        if outages:
            raise outages.pop()
        return real(server)

    monkeypatch.setattr(play_file, "Remote", remote)
    monkeypatch.setattr(play_file, "_SECONDS_BETWEEN_TRIES", 0)
    file = PlayFile(tmp_path / "games", organiser.address)
    file.on_game_over("9-9")
    file.on_game_over(organiser.json("game", "list")["games"][0]["id"])
    wait_for((tmp_path / "games").exists)
    outages += [Unreachable("it is down")] * 10**6
    file.on_game_over("7-7")
    file.close()
    assert len(records(tmp_path / "games")) == 1
    assert "lacks 1 game (7-7)" in capsys.readouterr().err


def on_a_terminal(*arguments):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([*HANAMIKOJI, *map(str, arguments)], stdout=theirs, stderr=theirs):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
            while more := screen.read(4096):
                shown += more
    return shown.decode()


def test_a_terminal_shows_no_saved_note_but_that_of_a_crash(tmp_path):
    first = "if decision.game_id == '1-3': print('last words'); __import__('os')._exit(3)"
    flags = "--games", 3, "--concurrency", 1, "--save", "games"
    shown = on_a_terminal("match", talker(tmp_path, first=first), "random", *flags)
    assert [words in shown for words in ("loaded", "last words", "1-1 at")] == [True, True, False]
    *whole, crashed = records(tmp_path / "games")
    assert_each_note_is_beside_its_move(whole, 2)
    assert crashed["rounds"][0]["notes"] == {"1": "last words"}


def test_a_flood_costs_no_game_and_its_end_is_kept(tmp_path):
    bot = talker(tmp_path, first="print('x' * 300_000)")
    assert match(bot, "random", "--games", 1, "--save", "games")["forfeits"] == [0, 0]
    marker, kept = records(tmp_path / "games")[0]["rounds"][0]["notes"]["1"].split("\n", 1)
    assert marker.endswith("earlier bytes are left out]")
    assert (len(kept.encode()), kept.endswith("xx\n1-1 at\n1.1 é")) == (BYTES_FOR_A_MOVE, True)


def test_the_notes_of_the_longest_game_leave_a_record_that_can_be_read():
    record, view = {"rounds": [{} for _ in range(1000)]}, view_of(state_after([]), 0)
    for move in 0, 1:
        notes = Notes()
        for number in range(1000):
            notes.add(view._replace(round=number + 1, moves=[None] * move), "\0" * BYTES_FOR_A_MOVE)
        notes.write_into(record)
    kept = [played["notes"]["1"] for played in record["rounds"] if played]
    assert len(kept) == BYTES_FOR_A_GAME // BYTES_FOR_A_MOVE + 1
    assert "later notes are left out" in kept[-1]
    assert len(json.dumps(record)) < 0.7 * LONGEST_RECORD


def test_run_saves_no_notes_since_a_whole_class_gets_its_games(tmp_path):
    done = invoke("run", talker(tmp_path), "random", "--games", 2, "--out", "out")
    assert done.returncode == 0, done.stderr
    assert "1.1 " not in (tmp_path / "out/games.jsonl").read_text()
    assert len(records(tmp_path / "out/games.jsonl")) == 2
