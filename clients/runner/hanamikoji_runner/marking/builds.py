"""Building the entries of a run."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import partial
from threading import Lock

from hanamikoji_client.errors import Fault
from hanamikoji_runner.build import build
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.marking import reuse_keys
from hanamikoji_runner.marking.copies import text_hashes
from hanamikoji_runner.marking.entries import Entry
from hanamikoji_runner.marking.out_folder import OutFolder, remove
from hanamikoji_runner.marking.settings import RunSettings
from hanamikoji_runner.processes.children import Children
from hanamikoji_runner.program import Program
from hanamikoji_runner.program_files import hash_of, with_version
from hanamikoji_runner.sandbox.confinement import Confinement
from hanamikoji_runner.sandbox.limits import Limits
from hanamikoji_runner.sandbox.procfs import can_measure
from hanamikoji_runner.submission.archives import write_zip
from hanamikoji_runner.submission.submission import Submission
from hanamikoji_runner.submission.terms import Terms
from hanamikoji_runner.submission.unpacker import Unpacker


@dataclass
class Builds:
    run: RunSettings
    out: OutFolder
    terms: Terms | None
    """None if there are no submissions."""
    shared: str
    """A hash of the shared folders, which submissions may read."""
    _python: str = field(default_factory=reuse_keys.of_python)
    _one_bot_at_a_time: Lock = field(default_factory=Lock)
    """Several BOTs may name the same folder, so their builds must not run at the same time."""

    def build_all(self, entries: Sequence[Entry], progress: Callable[[int], None]) -> None:
        """Sets each entry's program and reuse key, or else its failure."""
        self.out.builds.mkdir(parents=True, exist_ok=True)
        # On exit the child processes are stopped first, which lets the threads end.
        with ThreadPoolExecutor(self.run.processes) as threads, Children() as children:
            one = partial(self._one, children, Unpacker(children))
            for job in as_completed([threads.submit(one, entry) for entry in entries]):
                job.result()
                progress(1)

    def _one(self, children: Children, unpacker: Unpacker, entry: Entry) -> None:
        children.check_not_stopping()
        if isinstance(entry.given, Submission):
            self._submission(entry, entry.given, children, unpacker)
            return
        limits = Limits(self.run.memory) if self.run.memory else None
        confinement = Confinement(True, limits, is_on_cpu_time=bool(self.terms) and can_measure())
        with self._one_bot_at_a_time:
            if built := _build(entry, entry.given._replace(confinement=confinement), children):
                entry.program = with_version(built)
                entry.reuse_key = hash_of(reuse_keys.of_program(entry.program), self._python)

    def _submission(
        self, entry: Entry, submission: Submission, children: Children, unpacker: Unpacker
    ) -> None:
        assert self.terms
        if not submission.parts:
            entry.failure = "nothing was handed in"
            return
        # A hash, since an entry's name may have characters that the file system refuses.
        name = hash_of(entry.name)[:16]
        fresh, place = self.out.scratch / name, self.out.builds / name
        try:
            entry.found = unpacker.find_bot(submission, fresh)
        except InputError as error:
            entry.fail("no bot was found", error)
            remove(fresh)
            return
        entry.text_hashes = text_hashes(fresh / file for file in entry.found.files)
        if entry.student:
            write_zip(fresh, self.out.submission_draft(entry.name))
        program = self.terms.program(entry.found, place)._replace(alias=entry.alias)
        facts = reuse_keys.of_program(program), str(program.folder), self._python, self.shared
        entry.reuse_key = hash_of(*facts)
        stamp = place.with_suffix(".built")
        was_built = place.exists() and stamp.exists() and stamp.read_text() == entry.reuse_key
        if program.build and was_built:
            program = program._replace(build=())
        else:
            stamp.unlink(missing_ok=True)
            remove(place)
            self.terms.put_files(fresh, place)
        remove(fresh)
        if _build(entry, program, children):
            stamp.write_text(entry.reuse_key)
        else:
            remove(place)


def _build(entry: Entry, program: Program, children: Children) -> Program | None:
    try:
        entry.program = build(program._replace(name=entry.name), children)
    except (Fault, InputError) as error:
        stage = "did not build" if program.build else "did not load"
        entry.fail(stage, error, output=error.details if isinstance(error, Fault) else "")
    return entry.program
