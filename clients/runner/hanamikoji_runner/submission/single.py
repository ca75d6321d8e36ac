"""Building one submission outside a run, for `check`, `match`, `replay` and `worker`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hanamikoji_client.errors import Fault
from hanamikoji_runner.build import MissingProgramError, build
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.processes.children import Children
from hanamikoji_runner.program import Program
from hanamikoji_runner.sandbox.visible_files import HOME
from hanamikoji_runner.submission.finding import FoundBot, find_bot
from hanamikoji_runner.submission.hints import missing_file_hint
from hanamikoji_runner.submission.submission import Submission
from hanamikoji_runner.submission.terms import Terms

# The file that names a bot's libraries, and where in the home a build with no network finds them.
_LIBRARIES = {
    "go.mod": "go/pkg/mod",
    "Cargo.toml": ".cargo/registry",
    "pom.xml": ".m2/repository",
    "package.json": ".npm/_cacache",
}


class UnsharedFault(Fault):
    """A build has failed, and may only have lacked what a teacher would share."""


class Built(NamedTuple):
    program: Program
    found: FoundBot
    output: str
    """The end of what each step of its build has printed."""


@contextmanager
def built_submission(submission: Submission, terms: Terms) -> Iterator[Built]:
    """As a run would build it. Raises Fault, or RunnerError."""
    with TemporaryDirectory(prefix="hanamikoji-") as scratch:
        with Children() as children:
            place = Path(scratch, "built")
            built = build_submission(submission, terms, Path(scratch), place, children)
        yield built


def build_submission(
    submission: Submission, terms: Terms, scratch: Path, place: Path, children: Children
) -> Built:
    """The program needs `place` for as long as it plays. Raises Fault, or RunnerError."""
    folder, outputs = scratch.resolve() / "found", list[str]()
    try:
        found = find_bot(submission, folder)
    except InputError as error:
        raise Fault(f"no bot was found: {error}") from None
    terms.put_files(folder, place)
    try:
        program = build(terms.program(found, place), children, outputs)
    except MissingProgramError as error:
        raise UnsharedFault(f"did not build: {error}") from None
    except (Fault, InputError) as error:
        raise _failed_build(error, found, terms) from None
    return Built(program._replace(name=submission.who), found, "".join(outputs))


def _failed_build(error: Fault | InputError, found: FoundBot, terms: Terms) -> Fault:
    output = error.details if isinstance(error, Fault) else ""
    hint = missing_file_hint(found, output)
    names = {Path(file).name for file in found.files}
    shown = terms.visible.shown if terms.visible else ()
    caches = (cache for name, cache in _LIBRARIES.items() if name in names)
    unshared = [cache for cache in caches if not any(map((HOME / cache).is_relative_to, shown))]
    if unshared and not hint:
        fix = f"A build has no network: for its libraries, give --share ~/{unshared[0]}"
        return UnsharedFault(f"did not build: {error}. {fix}", output)
    return Fault(f"did not build: {error}{hint}", output)
