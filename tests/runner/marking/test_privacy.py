"""What the class, and other users of the machine, can learn from a run."""

import stat

from hanamikoji_runner.program_files import hash_of
from tests.runner.marking.classes import Run, on_move, steady, write_files

NOSY = """
    from hanamikoji_client import Bot
    class Nosy(Bot):
        def on_game_started(self, notice):
            print("I MEET", notice.opponent)
        def choose(self, decision):
            return decision.legal_actions[0]
"""
STUDENTS = {
    "Ada Zyx_770001": NOSY,
    "Bo Qwv_770002": steady(1),
    "Bo Qwv_770003": on_move(30, "raise ValueError"),
    "_770004": steady(1),
}


def marked(tmp_path, *flags):
    files = {f"{who}_assignsubmission_file/bot.py": source for who, source in STUDENTS.items()}
    source = write_files(tmp_path / "class", files)
    return Run(tmp_path / "out", "--submissions", source, "--games", 6, *flags)


def published(run):
    files = (run.out / "report").rglob("*.html")
    return "".join(file.name + file.read_text(encoding="utf-8") for file in files)


def test_the_pages_have_aliases_or_if_asked_names_and_never_an_id(bubblewrap, tmp_path):
    run = marked(tmp_path)
    aliases = {name: row["alias"] for name, row in run.marks.items()}
    assert len(set(aliases.values())) == 4
    pages = published(run)
    assert all(alias in pages for alias in aliases.values())
    versions = {version for game in run.games for version in game["versions"]}
    # A classmate could try every pair of names for a game's id.
    ids = {hash_of(r, 0, sorted(game["players"]))[:10] for game in run.games for r in (1, 2, 3)}
    private = "Ada Zyx", "ada-zyx", "Bo Qwv", "77000", *versions, *ids
    assert [each for each in private if each in pages] == []
    for name, alias in aliases.items():
        feedback = run.feedback(name)
        assert f"Alias:   {alias}" in feedback
        assert [other for other in aliases if other in feedback] == [name]
    assert "I MEET Bot " in run.feedback("Ada Zyx")

    named = marked(tmp_path, "--real-names")
    assert named.games == run.games
    pages = published(named)
    assert ("Ada Zyx" in pages, "Bo Qwv" in pages, "77000" in pages) == (True, True, False)


def test_only_its_owner_can_read_the_results(tmp_path):
    def is_private(path):
        return not stat.S_IMODE(path.stat().st_mode) & 0o077

    (tmp_path / "empty").mkdir()
    shared = write_files(tmp_path / "shared", {"notes.txt": ""})
    shared.chmod(0o755)
    for out in "new/marks", "empty", "shared":
        Run(tmp_path / out, "random", "greedy", "--games", 1)
    assert is_private(tmp_path / "new/marks") and is_private(tmp_path / "empty")
    assert not is_private(shared)
    assert all(is_private(each) for each in shared.iterdir() if each.name != "notes.txt")


def test_work_that_comes_after_the_marks_plays_deals_that_nobody_has_seen(bubblewrap, tmp_path):
    def deals(files, *flags, out):
        source = write_files(tmp_path / f"class of {out}", files)
        run = Run(tmp_path / out, "--submissions", source, "--games", 2, "--seed", 1, *flags)
        seen = {name: {game["seed"] for game in run.games_of(name)} for name in run.rows}
        return seen, run

    against = "--against", "random"
    first, _ = deals({"a.py": steady(1), "b.py": steady(2)}, *against, out="baseline")
    second, run = deals({"b.py": steady(3), "c.py": steady(4)}, *against, out="baseline")
    third, _ = deals({"c.py": steady(5)}, *against, out="baseline")
    assert first["a"] == first["b"] == second["a"] == third["a"]
    assert second["b"] == second["c"] == third["b"]
    assert len(first["a"] | second["b"] | third["c"]) == 6
    assert ["Cards:" in run.feedback(name) for name in "ab"] == [False, True]

    first, _ = deals({"a.py": steady(1), "b.py": steady(2), "c.py": steady(3)}, out="all")
    second, _ = deals({"c.py": steady(4)}, out="all")
    assert second["a"] & second["b"] == first["a"] & first["b"]
    assert second["c"].isdisjoint(first["a"] | first["b"])
