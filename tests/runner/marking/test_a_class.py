"""One class from Moodle, with all that goes wrong in a class, is marked once."""

import os

import psutil
import pytest

from tests.runner.marking.classes import (
    C_PROGRAM,
    EXEC_PYTHON,
    LAST_ACTION,
    Run,
    on_move,
    steady,
    under,
    zipped,
)
from tests.runner.programs import invoke, is_alive

pytestmark = pytest.mark.timeout(600)

GAMES = 8
SOUND = {
    "Ada Lovelace": {"bot.py": LAST_ACTION},
    "Émilie Roux": {"work.zip": zipped({"__MACOSX/._x": "", "my bot/bot.py": LAST_ACTION})},
    "李小龙": {"mine.py": steady(1), "notes.py": "x = 1"},
    "प्रिया शर्मा": EXEC_PYTHON,
    "Иван Петров": {"a.zip": zipped({"b.zip": zipped(under("src", C_PROGRAM))})},
    "con": {"Bot.py": steady(2)},
    "Flood": {"bot.py": on_move(1, "for _ in range(10): print('\\x1b[2Jx' * 200_000, 'the end')")},
    "Daemon": {"bot.py": on_move(1, "os.system('sleep 600 & setsid sleep 600 &')")},
    "Notepad": {
        "bot.toml": '\ufeffrun = "exec:./run.sh"\r\n',
        "run.sh": "\ufeff#!/bin/sh\r\nwhile read line; do echo 0; done\r\n",
    },
}
# What each hands in, how its status begins, and what its feedback has.
CANNOT_PLAY = {
    "Syntax": ({"bot.py": "def choose(:"}, "did not load: the bot raised SyntaxError", "line 1"),
    "Import loop": (
        {"bot.py": "import time\nwhile True: time.sleep(1)"},
        "did not load: the bot did not start within 3s",
        "while True: time.sleep(1)",
    ),
    "Play loop": (
        {"bot.py": on_move(3, "while True: time.sleep(1)")},
        "did not answer in time",
        "while True: time.sleep(1)",
    ),
    "Raises": ({"bot.py": on_move(1, "1 / 0")}, "did not answer: the bot raised Zero", "legal  "),
    "Hog": ({"bot.py": "x = bytearray(2 << 30)"}, "did not load: it was stopped", "200 MB"),
    "Bad C": (C_PROGRAM | {"bot.c": "int main( {"}, "did not build: 'gcc -o bot", "bot.c:1"),
    "No compiler": (
        C_PROGRAM | {"bot.toml": 'build = "ghc9 x"\nrun = "exec:./x"'},
        "did not build: cannot run 'ghc9'",
        "no such program",
    ),
    "Essay": ({"essay.pdf": "%PDF"}, "no bot was found: it has only essay.pdf", "bot.toml"),
    "Escape": ({"x.zip": zipped({"../../bot.py": ""})}, "no bot was found: x.zip would", "outside"),
}
# Each fault comes late enough to pass the trial. A game takes a bot 6 moves or more.
FAULTY = {
    "Late crash": (on_move(30, "raise ValueError('late ' + chr(0xDC80))"), "ValueError in choose"),
    "Late hog": (on_move(30, "x = bytearray(2 << 30)"), "more than 200 MB of memory"),
    "Segfault": (on_move(30, "print('dying'); os.kill(os.getpid(), 11)"), "killed by SIGSEGV"),
    "Interrupt": (on_move(30, "raise KeyboardInterrupt"), "raised KeyboardInterrupt"),
    "Forger": (on_move(30, "os.write(4, b'{\"fault\": 1}\\n')"), "file descriptor"),
    "Forker": (on_move(30, "os.system('for i in $(seq 300); do sleep 9 & done')"), "256 proc"),
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory, bubblewrap):
    folder = tmp_path_factory.mktemp("class")
    handed_in = {
        **SOUND,
        **{name: files for name, (files, *_) in CANNOT_PLAY.items()},
        **{name: {"bot.py": source} for name, (source, _) in FAULTY.items()},
    }
    files = {}
    for number, (name, each) in enumerate(handed_in.items(), start=100):
        files |= under(f"{name}_{number}_assignsubmission_file", each)
    (folder / "class.zip").write_bytes(zipped(files))
    before = set(psutil.pids())
    run = Run(
        folder / "out",
        *("--submissions", folder / "class.zip", "--against", "greedy", "--games", GAMES),
        *("--seed", "s", "--memory", "200MB", "--load-time", "3s"),
        *("--move-time", "300ms", "--bank", "500ms"),
        env=os.environ | {"HANAMIKOJI_HOME": str(folder / "home")},
        real_engines=True,
    )
    run.left_running = [
        process
        for process in psutil.process_iter(["cmdline"])
        if process.pid not in before and is_alive(process)
        if process.info["cmdline"] == ["sleep", "600"] or str(folder) in str(process.info)
    ]
    return run


def test_everyone_has_a_row_and_feedback(marked):
    everyone = {*SOUND, *CANNOT_PLAY, *FAULTY}
    assert set(marked.rows) == set(marked.marks) == everyone
    assert len(list((marked.out / "feedback").iterdir())) == len(everyone)
    assert all(f"\n{name}: " in f"\n{marked.notes}" for name in everyone)
    assert "Émilie Roux: found work_zip/my bot/bot.py" in marked.notes
    assert marked.marks["Ada Lovelace"]["id"] == "100"


def test_nobody_is_called_late_or_on_time_if_the_site_does_not_say(marked):
    assert {row["late"] for row in marked.marks.values()} == {""}


def test_the_pages_show_aliases_and_nothing_private(marked):
    pages = marked.pages()
    assert {row[1] for row in pages["index"].rows[1:]} == {
        *(marked.rows[name]["alias"] for name in (*SOUND, *FAULTY)),
        *(f"{marked.rows[name]['alias']} did not play" for name in CANNOT_PLAY),
        "greedy baseline",
    }
    private = {row[key] for row in marked.rows.values() for key in ("status", "source")} - {"ok"}
    assert not [text for text in private for page in pages.values() if text in page.text]


def test_a_correct_bot_plays_all_its_games(marked):
    for name in SOUND:
        row = marked.rows[name]
        assert (row["status"], row["wins"] + row["losses"] + row["draws"]) == ("ok", GAMES), name
        assert row["low"] < row["rating"] < row["high"]
        assert float(marked.marks[name]["greedy"]) == row["points"]
    assert "Its slowest move" in marked.feedback("_con")


def test_a_bot_that_cannot_play_ranks_last_and_is_told_why(marked):
    last_rank = len(SOUND) + len(FAULTY) + 1
    for name, (_, status, in_feedback) in CANNOT_PLAY.items():
        row = marked.rows[name]
        assert (row["rank"], row["points"], row["rating"]) == (last_rank, 0, None), name
        assert row["status"].startswith(status), name
        assert in_feedback in marked.feedback(name), name
    assert "MB of memory.\n" in marked.feedback("Play loop")
    assert "200 MB of memory, no network" in marked.feedback("Syntax")


def test_a_fault_loses_one_game_and_is_explained(marked):
    for name, (_, cause) in FAULTY.items():
        row, endings = marked.rows[name], marked.endings(name)
        assert cause in row["status"], name
        ending = "memory_limit" if name == "Late hog" else "crash"
        assert 0 < row["faults"] == endings.count(ending) < endings.count("normal"), name
        assert "The position (game " in marked.feedback(name), name
    assert "raise ValueError('late ' + chr" in marked.feedback("Late crash")
    assert "Its last output:\ndying" in marked.feedback("Segfault")


def test_feedback_has_only_the_end_of_a_flood_of_output(marked):
    flood = marked.feedback("Flood")
    assert flood.endswith("\\x1b[2Jx the end\n")
    assert len(flood) < 20_000


def test_everyone_gets_the_same_deals_and_the_records_verify(marked):
    deals = {name: [game["seed"] for game in marked.games_of(name)] for name in SOUND}
    assert len(set(deals["con"])) == GAMES
    assert all(each == deals["con"] for each in deals.values())
    twins = [marked.games_of(name) for name in ("Ada Lovelace", "Émilie Roux")]
    moves = [[each["moves"] for game in games for each in game["rounds"]] for games in twins]
    assert moves[0] == moves[1]  # So the baseline's random choices were the same too.
    assert invoke("verify", marked.out / "games.jsonl").returncode == 0


def test_no_process_is_left_running(marked):
    assert not marked.left_running
