"""What a teacher waits for: marking a class."""

import json
import math
import sysconfig
import time

from tests.benchmarks.commands import HANAMIKOJI, running
from tests.benchmarks.figures import Figure, compared, megabytes, ms, under
from tests.benchmarks.meters import Watch
from tests.marking.classes import steady, zipped


def marking(bench):
    """`run` on a zip of quick Python submissions, confined, for a small class and a large one"""
    few, many = bench.size((20, 200), quick=(2, 4))
    for title, flags in [
        ("against greedy", ["--against", "greedy", "--games", "50"]),
        ("in a Swiss of 3 rounds", ["--format", "swiss", "--rounds", "3", "--games", "20"]),
    ]:
        small_cost, small_peak = _mark(bench, few, flags)
        large_cost, large_peak = _mark(bench, many, flags)
        yield Figure(f"{few} {title}: time per game", ms(small_cost))
        yield compared(f"{many} {title}: time per game", large_cost, small_cost, ms, at_most=2)
        yield Figure(f"{few} {title}: peak memory", megabytes(small_peak))
        yield under(f"{many} {title}: peak memory", large_peak, 1.5e9, megabytes)


def round_robin(bench):
    """A round robin of 30 quick Python submissions, and the same at release 1.1"""
    students = bench.size(30, quick=3)
    games = 20 * math.comb(students, 2)
    today = games * _mark(bench, students, [])[0]
    if not bench.release:
        yield Figure(f"{games:,} games", ms(today))
        return
    # The release borrows our libraries, which its sandbox would not show.
    libraries = ["--share", sysconfig.get_path("purelib")]
    released = games * _mark(bench, students, libraries, *bench.release.command)[0]
    yield Figure(f"{games:,} games, at release 1.1", ms(released))
    yield compared(f"{games:,} games", today, released, ms, at_most=0.5)


def _mark(bench, students, flags, command=HANAMIKOJI):
    """The seconds for each game, from the command's start to its exit, and the peak memory."""
    folder = bench.folder()
    files = {f"student-{n}/bot.py": steady(n) for n in range(students)}
    (folder / "class.zip").write_bytes(zipped(files))
    paths = "--submissions", folder / "class.zip", "--out", folder / "out"
    began = time.perf_counter()
    with (
        running(folder, command, "run", *paths, *flags, "--json") as process,
        Watch(process.pid) as watch,
    ):
        printed = process.stdout.read()
    seconds = time.perf_counter() - began
    result = json.loads(printed)
    assert [row["status"] for row in result["standings"]] == ["ok"] * students
    return seconds / result["games"], watch.peak_bytes
