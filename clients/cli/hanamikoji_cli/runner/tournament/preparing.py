"""Making each entry ready to play: building it, and telling its version."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from hashlib import sha256
from os.path import isfile
from pathlib import Path
from threading import Lock

from hanamikoji_cli.inputs.submissions import Submission
from hanamikoji_cli.runner.build import build
from hanamikoji_cli.runner.children import Children
from hanamikoji_cli.runner.confinement.sandbox import (
    OWN_FOLDER,
    Sandbox,
    limits_in_a_build,
    limits_in_play,
)
from hanamikoji_cli.runner.confinement.usage import can_measure
from hanamikoji_cli.runner.confinement.visible_files import HOME, VisibleFiles
from hanamikoji_cli.runner.copies.starting import new_copy
from hanamikoji_cli.runner.spec import BotSpec, BotSpecError, Kind
from hanamikoji_cli.runner.tournament.entry import Entry, Program
from hanamikoji_cli.runner.tournament.finding import find_bot
from hanamikoji_cli.runner.tournament.out_folder import OutFolder, remove_folder
from hanamikoji_cli.runner.tournament.settings import RunSettings
from hanamikoji_cli.runner.versions import file_hash, hashes_in, version_of
from hanamikoji_client.errors import BotError


@dataclass
class Preparation:
    _run: RunSettings
    _visible: VisibleFiles | None
    _out: OutFolder
    _one_bot_at_a_time: Lock = field(default_factory=Lock)
    """Several BOTs may be variants of one folder, and are built in place."""

    def prepare(
        self, sources: Mapping[Entry, BotSpec | Submission], done: Callable[[], None]
    ) -> None:
        """Gives each entry its program, or else its failure."""
        self._out.builds.mkdir(parents=True, exist_ok=True)
        # On the way out, the children stop first, and so let the threads end.
        with ThreadPoolExecutor(self._run.tables) as pool, Children() as children:
            jobs = [pool.submit(self._prepare, *each, children) for each in sources.items()]
            for job in as_completed(jobs):
                job.result()
                done()

    def _prepare(self, entry: Entry, source: BotSpec | Submission, children: Children) -> None:
        children.check_not_stopping()
        if isinstance(source, Submission):
            self._prepare_submission(entry, source, children)
        else:
            with self._one_bot_at_a_time:
                self._prepare_bot(entry, source._replace(name=entry.name), children)

    def _prepare_submission(self, entry: Entry, submission: Submission, children: Children) -> None:
        # One folder for each entry, whatever characters a file system refuses in a name.
        place = sha256(entry.name.encode()).hexdigest()[:16]
        fresh, folder = self._out.scratch / place, self._out.builds / place
        try:
            found = find_bot(submission, fresh)
        except BotSpecError as error:
            entry.fail("no bot was found", error)
            return
        entry.found = found.description
        limits = limits_in_play(self._run.submission_memory) if can_measure() else None
        if self._visible and limits:
            entry.terms = (
                f"{limits.memory / 1e6:,.0f} MB of memory, no network, "
                f"and no writing except to {HOME}"
            )
        sandbox = self._visible and Sandbox(self._visible, folder)
        within = (OWN_FOLDER if sandbox else folder) / (found.spec.folder or "")
        spec = found.spec._replace(name=entry.name, folder=within)
        # The note is outside the folder, where a build cannot write.
        note, built_from = folder.with_suffix(".built"), f"{found.version} {within}".encode()
        if spec.build and folder.exists() and note.exists() and note.read_bytes() == built_from:
            spec = spec._replace(build=())
        else:
            note.unlink(missing_ok=True)
            remove_folder(folder)
            fresh.rename(folder)
        if _build(entry, Program(spec, found.version, limits, sandbox), children):
            note.write_bytes(built_from)

    def _prepare_bot(self, entry: Entry, spec: BotSpec, children: Children) -> None:
        limits = limits_in_play(self._run.memory) if self._run.memory else None
        program = _build(entry, Program(spec, "", limits), children)
        if program is None:
            return
        spec, supervisor = program.spec, program.supervisor(children)
        try:
            with supervisor:
                version = _version_of(spec, supervisor, self._run.load_seconds)
        except BotError as fault:
            entry.fail("did not load", fault, fault.details, supervisor.output.text())
        else:
            entry.program = program._replace(version=version)


def _build(entry: Entry, program: Program, children: Children) -> Program | None:
    supervisor = program._replace(
        limits=program.limits and limits_in_a_build(program.limits.memory),
        sandbox=program.sandbox and program.sandbox._replace(is_writable=True),
    ).supervisor(children)
    try:
        with supervisor:
            entry.program = program._replace(spec=build(program.spec, supervisor))
    except (BotError, BotSpecError) as error:
        stage = "did not build" if program.spec.build else "did not load"
        entry.fail(stage, error, output=supervisor.output.text())
    return entry.program


def _version_of(spec: BotSpec, children: Children, load_seconds: float | None) -> str:
    if spec.folder:
        spec = spec._replace(folder_hashes=hashes_in(spec.folder))
    if spec.kind is Kind.FILE:
        copy = new_copy(children, spec._replace(folder_hashes=()), load_seconds, has_keyboard=False)
        copy.start()
        copy.wait_until_loaded()
        return version_of(spec, copy.files_loaded)
    if spec.folder or spec.kind is Kind.HOUSE:
        return version_of(spec)
    # All that is known of a bare command is its words, and the files that they name.
    words = [(word, isfile(word) and file_hash(Path(word))) for word in spec.command]  # noqa: PTH113
    return sha256(ascii(words).encode()).hexdigest()[:12]
