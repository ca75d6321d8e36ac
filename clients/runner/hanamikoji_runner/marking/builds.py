"""Building the entries of a run."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from threading import Lock

from hanamikoji_client.errors import Fault
from hanamikoji_runner.build import build
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.marking import reuse_keys
from hanamikoji_runner.marking.bot_in_submission import find_bot
from hanamikoji_runner.marking.entries import Entry
from hanamikoji_runner.marking.out_folder import OutFolder, remove_folder
from hanamikoji_runner.marking.settings import RunSettings
from hanamikoji_runner.marking.submissions import Submission
from hanamikoji_runner.processes.children import Children
from hanamikoji_runner.program import Program
from hanamikoji_runner.program_files import hash_of, with_version
from hanamikoji_runner.sandbox.bubblewrap import OWN_FOLDER, Sandbox
from hanamikoji_runner.sandbox.confinement import Confinement
from hanamikoji_runner.sandbox.limits import Limits, can_measure
from hanamikoji_runner.sandbox.visible_files import HOME, VisibleFiles


@dataclass
class Builds:
    run: RunSettings
    out: OutFolder
    visible: VisibleFiles | None
    """None if submissions are not confined."""
    shared: str
    """A hash of the folders that they may read."""
    _python: str = field(default_factory=reuse_keys.of_python)
    _one_bot_at_a_time: Lock = field(default_factory=Lock)
    """Several BOTs may be variants of one folder, and are built in place."""

    def build_all(self, entries: Sequence[Entry], progress: Callable[[int], None]) -> None:
        """Gives each entry its program and its reuse key, or else its failure."""
        self.out.builds.mkdir(parents=True, exist_ok=True)
        # On the way out, the children stop first, and so let the threads end.
        with ThreadPoolExecutor(self.run.processes) as threads, Children() as children:
            for job in as_completed([threads.submit(self._one, e, children) for e in entries]):
                job.result()
                progress(1)

    def _one(self, entry: Entry, children: Children) -> None:
        children.check_not_stopping()
        if isinstance(entry.given, Submission):
            self._submission(entry, entry.given, children)
            return
        limits = Limits(self.run.memory) if self.run.memory else None
        with self._one_bot_at_a_time:
            program = entry.given._replace(confinement=Confinement(True, limits))
            if built := _build(entry, program, children):
                entry.program = with_version(built)
                entry.reuse_key = hash_of(reuse_keys.of_program(entry.program), self._python)

    def _submission(self, entry: Entry, submission: Submission, children: Children) -> None:
        # One folder for each entry, whatever characters a file system refuses in a name.
        place = hash_of(entry.name)[:16]
        fresh, folder = self.out.scratch / place, self.out.builds / place
        try:
            program, entry.found = find_bot(submission, fresh)
        except InputError as error:
            entry.fail("no bot was found", error)
            return
        limits = Limits(self.run.submission_memory) if can_measure() else None
        if self.visible and limits:
            memory = f"{limits.memory / 1e6:,.0f} MB of memory"
            entry.terms = f"{memory}, no network, and no writing except to {HOME}"
        sandbox = self.visible and Sandbox(self.visible, folder)
        within = (OWN_FOLDER if sandbox else folder) / (program.folder or "")
        program = program._replace(folder=within, confinement=Confinement(True, limits, sandbox))
        facts = reuse_keys.of_program(program), str(within), self._python, self.shared
        entry.reuse_key = hash_of(*facts)
        note = folder.with_suffix(".built")  # Outside the folder, where a build cannot write.
        was_built = folder.exists() and note.exists() and note.read_text() == entry.reuse_key
        if program.build and was_built:
            program = program._replace(build=())
        else:
            note.unlink(missing_ok=True)
            remove_folder(folder)
            fresh.rename(folder)
        if _build(entry, program, children):
            note.write_text(entry.reuse_key)


def _build(entry: Entry, program: Program, children: Children) -> Program | None:
    try:
        entry.program = build(program._replace(name=entry.name), children)
    except (Fault, InputError) as error:
        stage = "did not build" if program.build else "did not load"
        entry.fail(stage, error, output=error.details if isinstance(error, Fault) else "")
    return entry.program
