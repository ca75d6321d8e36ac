"""These tests need every toolchain, so `make starters` runs them and `make test` does not."""

import socket
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count

import pytest

from hanamikoji_cli.commands.new import STARTERS
from tests.starters.programs import Program

BUILD_PATIENCE_S = 900


@contextmanager
def runner(folder, server):
    """Gives `run(*words)`. Unless told otherwise, a program looks for an arena at `server`."""
    numbers = count()
    with ExitStack() as programs:

        def run(*words, cwd=folder, **settings):
            settings = {"home": folder / "home", "server": server, **settings}
            program = Program(words, cwd, folder / f"program-{next(numbers)}", **settings)
            programs.callback(program.kill)
            return program

        yield run


@pytest.fixture(scope="session")
def dead_address():
    """A port of our own that refuses every connection."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(scope="session")
def project(tmp_path_factory, dead_address):
    """Gives a language's project, written by `new` and built by its own command."""

    @cache
    def build(language):
        folder = tmp_path_factory.mktemp(language)
        # A space in the path trips build tools that an author's home folder would trip.
        directory = folder / "my bot"
        with runner(folder, dead_address) as run:
            run("hanamikoji", "new", language, str(directory)).succeed()
            # Without a token it builds, starts, and says how to get one.
            bot = run(*STARTERS[language].command.split(), cwd=directory)
            assert bot.exit_code(BUILD_PATIENCE_S) != 0
            assert "hanamikoji register NAME" in bot.output, bot.output
        return directory

    return build


@pytest.fixture
def run(tmp_path, dead_address):
    with runner(tmp_path, dead_address) as run:
        yield run


@pytest.fixture
def start_bot(run, project):
    def start(language, **settings):
        return run(*STARTERS[language].command.split(), cwd=project(language), **settings)

    return start
