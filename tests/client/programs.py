"""Bots written for one test, and running the command line on them."""

import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil

EXAMPLES = Path(__file__).parents[2] / "clients/python/examples"
HANAMIKOJI = [sys.executable, "-P", "-m", "hanamikoji_cli"]


def written(folder, source, name="bot.py"):
    (folder / name).write_text(textwrap.dedent(source), encoding="utf-8")
    return folder / name


def as_program(kind, script):
    # -E, or PYTHONUNBUFFERED in the environment would flush for a bot that forgets to.
    return f"{kind}:{shlex.join([sys.executable, '-E', str(script)])}"


def hanamikoji(*arguments, **options):
    command = [*HANAMIKOJI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=170, **options)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
