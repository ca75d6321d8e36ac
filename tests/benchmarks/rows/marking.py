"""What a teacher waits for: marking a class."""

import json
import subprocess
import time

from tests.benchmarks.commands import HANAMIKOJI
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


def _mark(bench, students, flags):
    """The seconds for each game, from the command's start to its exit, and the peak memory."""
    folder = bench.folder()
    files = {f"student-{n}/bot.py": steady(n) for n in range(students)}
    (folder / "class.zip").write_bytes(zipped(files))
    command = [*HANAMIKOJI, "run", "--submissions", "class.zip", "--out", "out", "--json", *flags]
    began = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, **pipes) as process, Watch(process.pid) as watch:
        printed, notes = process.communicate()
    seconds = time.perf_counter() - began
    assert process.returncode == 0, notes
    result = json.loads(printed)
    assert [row["status"] for row in result["standings"]] == ["ok"] * students
    return seconds / result["games"], watch.peak_bytes
