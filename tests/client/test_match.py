import json
import signal
import subprocess
import sys

import psutil
import pytest

from hanamikoji.ratings.sprt import Sprt
from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli import main
from hanamikoji_cli.documents.match import MatchScore
from tests.client.programs import (
    EXAMPLES,
    HANAMIKOJI,
    as_program,
    hanamikoji,
    is_alive,
    written,
)
from tests.processes import wait_for

KEYS = ["games", "wins", "draws", "forfeits", "elo", "low", "high"]


def match(*arguments, **options):
    done = hanamikoji("match", *arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_stronger_bot_wins_and_the_saved_games_verify(tmp_path):
    saved = tmp_path / "games.jsonl"
    result = match("greedy", "random", "--games", 300, "--save", saved)
    assert list(result) == KEYS
    assert result["games"] == sum(result["wins"]) + result["draws"] == 300
    assert result["forfeits"] == [0, 0]
    assert 100 < result["low"] < result["elo"] < result["high"]
    assert [game["players"][0] for game in records(saved)] == ["greedy", "random"] * 150
    assert main(["verify", str(saved)]) == 0


def test_a_seed_gives_the_same_deals_again(tmp_path):
    def decks(seed):
        match("random", "random", "--games", 6, "--seed", seed, "--save", tmp_path / "games")
        return [game["rounds"][0]["deck"] for game in records(tmp_path / "games")]

    first = decks("7")
    assert decks("7") == first
    assert len({*first, *decks("8")}) == 12


def test_sprt_stops_once_the_answer_is_known():
    result = match("random", "greedy", "--sprt", "-10,50")
    assert list(result) == [*KEYS, "sprt"]
    assert result["sprt"] == "fail"
    assert result["games"] < 200


def test_short_games_that_end_first_wait_for_those_that_began_earlier():
    def game(number, winner):
        players = [{"name": "new"}, {"name": "old"}]
        return Game(number=number, players=players, winner=winner, termination="TERMINATION_NORMAL")

    score = MatchScore(["new", "old"], Sprt(0, 100))
    for quick_win in range(100, 200):
        assert score.add(game(quick_win, winner=0)) == []
    for slow_loss in range(100):
        score.add(game(slow_loss, winner=1))
    assert score.document()["sprt"] == "fail"
    assert score.document()["wins"] == [0, score.games]


def test_forfeits_are_counted_against_the_right_bot_and_prints_stay_out_of_the_json(tmp_path):
    source = "from hanamikoji_client import Resign\ndef choose(d):\n print('hm'); raise Resign"
    written(tmp_path, "raise SystemExit('the wrong random')", "random.py")
    (tmp_path / "bots").mkdir()
    result = match("random", written(tmp_path / "bots", source), "--games", 4, cwd=tmp_path)
    assert (result["wins"], result["forfeits"]) == ([4, 0], [0, 4])


def test_an_exec_bot_plays_a_grpc_bot():
    bots = as_program("exec", EXAMPLES / "exec_bot.py"), as_program("grpc", EXAMPLES / "sdk_bot.py")
    result = match(*bots, "--games", 20)
    assert (result["games"], result["forfeits"]) == (20, [0, 0])


def test_a_class_bot_hears_the_start_and_the_result_of_every_game(tmp_path):
    source = """
        from hanamikoji_client import Bot

        class Careful(Bot):
            games = set()
            def on_game_started(self, notice):
                self.games.add(notice.game_id)
            def choose(self, decision):
                assert decision.game_id in self.games
                return decision.legal_actions[0]
            def on_game_over(self, notice):
                self.games.remove(notice.game_id)
                with open(f"{notice.game_id}.{notice.termination}", "x"): pass
    """
    match(written(tmp_path, source), "random", "--games", 60, cwd=tmp_path)
    assert len(list(tmp_path.glob("*.normal"))) == 60


def test_a_human_plays_one_game():
    done = hanamikoji("match", "human", "greedy", input="1\n" * 600)
    assert "Your move" in done.stderr
    assert "in 1 game" in done.stdout
    assert "forfeited" not in done.stdout


def test_a_bot_that_dies_ends_the_match_with_its_error(tmp_path):
    bot = written(tmp_path, "def choose(decision):\n    return {}['key']", "frail.py")
    done = hanamikoji("match", "random", bot, "--bank", "10m")
    assert (done.returncode, done.stdout) == (1, "")
    assert "return {}['key']" in done.stderr
    assert "hanamikoji_client" not in done.stderr
    assert done.stderr.endswith("error: frail: the bot raised KeyError in choose: 'key'\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "random nobody",
        "human human",
        "random random --games 0",
        "random random --sprt 5",
        "random random --sprt 5,0",
        "random random --move-time 0s --bank 0s",
        "random random --bank 9999h",
    ],
)
def test_wrong_usage_gets_one_line(arguments, capsys):
    assert main(["match", *arguments.split()]) == 2
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_a_match_that_is_stopped_leaves_no_process(tmp_path, monkeypatch, ending):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    stuck = written(tmp_path, "import time; open('started', 'w'); time.sleep(600)")
    command = [*HANAMIKOJI, "match", as_program("exec", stuck), "search", "--bank", "10m"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as parent:
        wait_for((tmp_path / "started").exists)
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(ending)
        try:
            assert b"Traceback" not in parent.stderr.read()
        finally:
            parent.kill()  # If it hangs, this test fails at its timeout, and the others go on.
    wait_for(lambda: not any(map(is_alive, family)))


def test_the_demo_plays_the_house_bots_and_gives_standings_and_ladder():
    done = hanamikoji("demo", "--json")
    result = json.loads(done.stdout)
    assert list(result) == ["standings", "ladder"]
    for table in result.values():
        assert {row["name"] for row in table[:2]} == {"greedy", "search"}
        assert table[2]["name"] == "random"
        assert [row["wins"] + row["losses"] + row["draws"] for row in table] == [40] * 3


def test_two_bots_whose_names_the_server_takes_for_one_are_named_apart(tmp_path):
    source = "def choose(d): return d.legal_actions[0]"
    bots = [written(tmp_path, source, name) for name in ("bot.py", "\uff22ot.py")]
    assert match(*bots, "--games", 2)["games"] == 2
