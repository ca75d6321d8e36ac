"""Each bot's clock in a match, and how it has used it."""

import pytest

from hanamikoji_cli import main
from hanamikoji_client import read_games
from tests.runner.programs import invoke, match, records, written

pytestmark = pytest.mark.quick

SLEEPS = "import time\ndef choose(d):\n time.sleep(0.03); return d.legal_actions[0]"
TELLS_ITS_CLOCK = """
    from hanamikoji_client import Bot

    class Teller(Bot):
        def on_game_started(self, notice):
            self.told = notice.move_time, notice.bank

        def choose(self, decision):
            print(*self.told, round(decision.move_time_left, -2), round(decision.bank_left))
            return decision.legal_actions[0]
"""


def test_each_bot_has_its_own_clock_in_either_seat(tmp_path, capsys):
    bot = written(tmp_path, TELLS_ITS_CLOCK)
    flags = "--games", 2, "--move-time", "100s/300s", "--bank", "0/7s", "--save", "games"
    result = match(f"a={bot}", f"b={bot}", *flags)
    clocks = {"a": (100_000, 0), "b": (300_000, 7_000)}
    assert [(use["move_time_ms"], use["least_bank_ms"]) for use in result["time_use"]] == [
        *clocks.values()
    ]
    for game in records(tmp_path / "games"):
        assert [tuple(each.values()) for each in game["time_controls"]] == [
            clocks[name] for name in game["players"]
        ]
        told = {"a": "100.0 0.0 100.0 0", "b": "300.0 7.0 300.0 7"}
        assert [game["rounds"][0]["notes"][move] for move in "12"] == [
            told[name] for name in game["players"]
        ]
    first = next(read_games("games"))
    assert [round(next(first.decisions(seat))[0].bank_left) for seat in (0, 1)] == [0, 7]
    assert main(["game", "show", "games"]) == main(["report", "site", "--games", "games"]) == 0
    assert "Clock of seat 1: 5m a move, and a bank of 7s" in capsys.readouterr().out


def test_only_the_bot_with_the_short_clock_loses_on_time_and_the_records_verify(tmp_path):
    bot = written(tmp_path, SLEEPS)
    flags = "--games", 2, "--move-time", "1m/5ms", "--bank", "0", "--save", "games"
    done = invoke("match", f"a={bot}", f"b={bot}", *flags)
    lines = done.stdout.splitlines()
    assert lines[2] == "b forfeited 2 games: timeout 2"
    assert [line.partition(": median ")[0] for line in lines[3:]] == [
        "a had 1m a move",
        "b had 5ms a move",
    ]
    assert main(["verify", "games"]) == 0


def test_a_bank_is_mentioned_only_if_it_was_used(tmp_path):
    flags = "--games", 1, "--max-rounds", 1, "--move-time", "1m/1ms", "--bank", "1m"
    done = invoke("match", "random", written(tmp_path, SLEEPS), *flags)
    quick, slow = done.stdout.splitlines()[2:]
    assert "bank" not in quick and "Its bank fell from 1m to " in slow


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--move-time 1s/", "not a duration"),
        ("--bank 1s/2s/3s", "not a duration"),
        ("--move-time 1s/0 --bank 0", "give a move time, a bank or both"),
        ("--bank 1s/2d", "at most 24h"),
    ],
)
def test_a_bad_clock_gets_one_line(flags, cause, capsys):
    assert main(["match", "random", "greedy", *flags.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_hang_uses_all_the_time_that_was_left_also_when_it_is_read_again(impatient, tmp_path):
    bot = written(tmp_path, "import time\ndef choose(decision): time.sleep(600)")
    flags = "--games", 1, "--move-time", "50ms/1m", "--bank", "100ms", "--save", "games"
    for _ in range(2):
        use = match(bot, "random", *flags, "--recover", "--resume")["time_use"][0]
        assert (use["slowest_ms"], use["least_bank_ms"]) == (150, 0)
