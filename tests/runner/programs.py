"""Bots written for one test, and running the command line on them."""

import gc
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

import psutil

from hanamikoji_cli import main
from hanamikoji_client.errors import Fault
from hanamikoji_runner import engine
from hanamikoji_runner.build import built
from hanamikoji_runner.players.by_kind import PLAYERS
from hanamikoji_runner.processes.children import Children
from hanamikoji_runner.program import parse_program
from tests.checkout import CHECKOUT
from tests.processes import HANAMIKOJI

EXAMPLES = CHECKOUT / "clients/python/examples"


FIRST_ACTION = "def choose(decision):\n    return decision.legal_actions[0]\n"
# It thinks until the test lets it go on.
WAITING = """
    import pathlib, time
    from hanamikoji_client import play

    def choose(decision):
        pathlib.Path("thinking").touch()
        while not pathlib.Path("go on").exists():
            time.sleep(0.01)
        return decision.legal_actions[0]

    if __name__ == "__main__":
        play(choose)
"""


def written(folder, source, name="bot.py"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(textwrap.dedent(source), encoding="utf-8")
    return folder / name


def as_program(kind, script):
    # -E, or PYTHONUNBUFFERED in the environment would flush for a bot that forgets to.
    return f"{kind}:{shlex.join([sys.executable, '-E', str(script)])}"


def hanamikoji(*arguments, timeout=170, **options):
    """Runs the command in a process of its own."""
    command = [*HANAMIKOJI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def invoke(*arguments, cwd=None, env=None, real_engines=False):
    """Like `hanamikoji`, but in this process, which saves about a second.

    Bots still have their own processes. Unless `real_engines`, the engine runs here too: then it
    plays one game at a time, and a test can patch it.
    """
    with ExitStack() as stack:
        errors = stack.enter_context(_standard_error_captured())
        out = stack.enter_context(redirect_stdout(io.StringIO()))
        if cwd:
            stack.enter_context(chdir(cwd))
        if env:
            stack.enter_context(patch.dict(os.environ, env, clear=True))
        if not real_engines:
            stack.enter_context(patch.object(engine, "in_processes", _in_this_process))
        code = main([str(each) for each in arguments])
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, code, out.getvalue(), errors.read())


@contextmanager
def _standard_error_captured():
    """This includes what child processes print."""
    with tempfile.TemporaryFile("a+", 1, "utf-8", errors="backslashreplace") as file:
        before = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            with redirect_stderr(file):
                yield file
        finally:
            os.dup2(before, 2)
            os.close(before)


def _in_this_process(open_work, jobs, *_, **__):
    try:
        with Children() as children:
            work = open_work(children)
            for job in jobs:
                yield from (event for event, _is_last in work.play(job))
    finally:  # The engine has turned the collector off.
        gc.unfreeze()
        gc.enable()


def match(*arguments, **options):
    done = invoke("match", *arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@contextmanager
def a_player(bot, load_seconds=60):
    with Children() as children:
        program = built(parse_program(str(bot)))
        player = PLAYERS[program.kind](children, program, load_seconds, False)
        player.start()
        try:
            yield player
        except Fault:
            player.stop(at_once=True)  # As the engine does.
            raise


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
