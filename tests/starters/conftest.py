"""These tests need every toolchain, so `make starters` runs them and `make test` does not."""

import socket
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, count

import pytest

from hanamikoji_cli import main
from hanamikoji_cli.starters import STARTERS
from tests.starters.commands import build_commands, run_command
from tests.starters.programs import Program
from tests.starters.scripted_server import scripted_server
from tests.starters.slow_game import edit_choose

BUILD_PATIENCE_S = 900
# Each half is tested in its own process, so that each starter is built only once.
HALVES = ("python", "go", "rust"), ("typescript", "java", "cpp")
assert sorted(chain(*HALVES)) == sorted(STARTERS)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        is_first = given.get("language") in HALVES[0] or given.get("languages") == HALVES[0]
        item.add_marker(pytest.mark.xdist_group("first" if is_first else "second"))


@pytest.fixture(scope="session", params=HALVES, ids="+".join)
def languages(request):
    """For a test that runs several starters at once."""
    return request.param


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
def build(tmp_path_factory, dead_address):
    """Gives `build(directory)`, which runs the build commands of its bot.toml."""

    def build(directory):
        with runner(tmp_path_factory.mktemp("build"), dead_address) as run:
            for words in build_commands(directory):
                run(*words, cwd=directory).succeed(BUILD_PATIENCE_S)

    return build


@pytest.fixture(scope="session")
def project(tmp_path_factory, build):
    """Gives a language's project, written by `new` and built."""

    @cache
    def project(language):
        # A space in the path trips build tools that an author's home folder would trip.
        directory = tmp_path_factory.mktemp(language) / "my bot"
        assert main(["new", language, str(directory)]) == 0
        build(directory)
        return directory

    return project


@pytest.fixture(scope="session")
def add_slow_game(project, build):
    """Edits and rebuilds a language's project: see slow_game.py. Other games go as before."""

    @cache
    def add_slow_game(language):
        edit_choose(language, project(language))
        build(project(language))

    return add_slow_game


@pytest.fixture
def run(tmp_path, dead_address):
    with runner(tmp_path, dead_address) as run:
        yield run


@pytest.fixture
def start_bot(run, project):
    def start(language, **settings):
        return run(*run_command(project(language)), cwd=project(language), **settings)

    return start


@pytest.fixture
def script():
    with scripted_server() as script:
        yield script
