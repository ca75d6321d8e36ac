"""`hanamikoji run`."""

# Unlike Path's methods, those of `os.path` take a word that is too long for a path.
# ruff: noqa: PTH110, PTH112

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import exists, isdir
from pathlib import Path
from time import monotonic
from typing import Annotated

from cyclopts import Parameter, Token

from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.phrases import some_of
from hanamikoji.tournaments.formats import FORMATS
from hanamikoji.tournaments.pairing import FormatSettings
from hanamikoji_cli.commands.options import Duration, Flag, JsonFlag, at_most_one
from hanamikoji_cli.commands.running_bots import (
    BotArgument,
    Concurrency,
    Games,
    LoadTime,
    Rounds,
    Seed,
    check_clock,
    running_bots,
)
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.inputs.sizes import parse_memory
from hanamikoji_cli.inputs.tournament_options import format_named
from hanamikoji_cli.pages.report import check_folder
from hanamikoji_cli.pages.run_report import write_report
from hanamikoji_cli.remote.token_files import home
from hanamikoji_cli.terminal.feedback import feedback_text
from hanamikoji_cli.terminal.marks import marks_csv, print_marks
from hanamikoji_cli.terminal.output import note, print_json, progress, stderr
from hanamikoji_runner.engine import Conditions
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.marking import reuse_keys
from hanamikoji_runner.marking.builds import Builds
from hanamikoji_runner.marking.entries import Entry, named_entries
from hanamikoji_runner.marking.out_folder import OutFolder, out_folder
from hanamikoji_runner.marking.run import Progress, Run
from hanamikoji_runner.marking.settings import TOURNAMENT, RunSettings
from hanamikoji_runner.marking.submissions import Submission, submissions_in
from hanamikoji_runner.players.player import LOAD_SECONDS
from hanamikoji_runner.processes.children import cores
from hanamikoji_runner.program import Kind, Program, parse_program
from hanamikoji_runner.sandbox.bubblewrap import check_bubblewrap
from hanamikoji_runner.sandbox.limits import can_measure
from hanamikoji_runner.sandbox.visible_files import visible_files

_SECONDS_BETWEEN_LINES = 30
_SHORTEST_SAFE_SEED = 12
_KEEP = "With --out DIR, a run keeps its records and feedback, and can go on if it is stopped."


def _memory(_: object, tokens: Sequence[Token]) -> int:
    return parse_memory(tokens[0].value)


def _format(_: object, tokens: Sequence[Token]) -> str:
    return format_named(tokens[0].value)


Memory = Annotated[int | None, Parameter(converter=_memory, metavar="SIZE")]
Format = Annotated[
    str | None,
    Parameter(
        converter=_format, metavar="FORMAT", help=f"{', '.join(FORMATS)}. Default: round-robin."
    ),
]


def run(
    *bots: BotArgument,
    submissions: Annotated[Path | None, Parameter(metavar="DIR|ZIP")] = None,
    against: Annotated[list[str] | None, Parameter(metavar="BOT,BOT")] = None,
    format: Format = None,
    games: Games = 20,
    rounds: Rounds | None = None,
    move_time: Duration = 1_000,
    bank: Duration = 10_000,
    max_rounds: Rounds = DEFAULT_MAX_ROUNDS,
    seed: Seed = None,
    memory: Memory = None,
    load_time: LoadTime = LOAD_SECONDS,
    share: Annotated[list[Path] | None, Parameter(metavar="DIR")] = None,
    unconfined: Flag = False,
    concurrency: Concurrency | None = None,
    out: Annotated[Path | None, Parameter(metavar="DIR")] = None,
    json: JsonFlag = False,
) -> None:
    """Hold a tournament on this machine, or mark a class's submissions.

    Everyone gets a row. A crash, a hang or too much memory loses one game. Submissions are built
    and run in a sandbox; BOTs are yours, and are not.

    Parameters
    ----------
    submissions
        A folder or a zip, as from Moodle, Canvas or GitHub Classroom, with an entrant for each
        student.
    against
        Baselines. Each entrant plays only these, and all get the same deals.
    games
        Games in each pairing.
    rounds
        Rounds of a Swiss. By default the number of entrants decides.
    move_time
        Free time for each decision.
    bank
        Time for a whole game that overruns draw on.
    max_rounds
        The most rounds that one game may have.
    seed
        Any text. The same seed gives the same deals again. Default: a random one.
    memory
        The most that one bot may use, such as 500MB. Default: 1GB for a submission, and no limit
        for a BOT.
    share
        Let submissions read this folder, such as a toolchain or its libraries. May be repeated.
    unconfined
        Run submissions with no sandbox. They can then do all that you can.
    concurrency
        The most games at once. Default and limit: one for each core.
    out
        Write marks.csv, games.jsonl, feedback/ and web pages in report/ here. With the same folder
        again, only the games that are missing, or whose bots may have changed, are played.
    """
    with running_bots():
        at_most_one(against=against, format=format)
        check_clock(move_time, bank)
        # Against baselines, entrants are ranked as in a gauntlet: by their points alone.
        format = format or ("gauntlet" if against else "round-robin")
        if rounds and not FORMATS[format].has_rounds_setting:
            raise UsageError("--rounds is for --format swiss: leave it out")
        if memory and not can_measure():
            raise UsageError("--memory works only on Linux: leave it out")
        baselines = [_bot(text) for each in against or () for text in _listed(each)]
        own = [_bot(text) for text in bots]
        if not (submissions or own):
            raise UsageError("give some BOTs, or --submissions (see 'hanamikoji run --help')")
        for shared in share or ():
            if not shared.exists():
                raise UsageError(f"there is no {shared}: give --share a folder")
        with out_folder(out) as folder:
            check_folder(folder.report)
            visible, handed_in = None, []
            private = [
                submissions or folder.path,
                folder.path,
                home(),
                *_files_of([*baselines, *own]),
            ]
            if submissions and not unconfined:
                visible = visible_files(share or (), private)
                check_bubblewrap(visible, folder.scratch)
            if submissions:
                handed_in = _read_class(submissions, folder)
                _warn_of_slips([text for text, _ in own], seed)
            entries = named_entries(baselines, own, handed_in)
            _check_field(entries, format)
            settings = RunSettings(
                FormatSettings(format, games, rounds or 0),
                Conditions(TOURNAMENT, move_time, bank, max_rounds, load_time),
                seed=seed or folder.store.settings().get("--seed") or secrets.token_hex(16),
                memory=memory,
                processes=min(concurrency or cores(), cores()),
            )
            folder.store.fix_settings(settings.as_flags())
            readable = reuse_keys.of_shared_folders(share or (), private)
            try:
                marks = Run(entries, Builds(settings, folder, visible, readable), _stage).play()
            except KeyboardInterrupt:
                note("Stopped. " + ("The same command goes on from here." if out else _KEEP))
                raise
            document, terms = marks.document(), settings.in_words()
            feedback = (
                (each["name"], feedback_text(each, len(document["standings"]), terms))
                for each in marks.feedback(document)
            )
            folder.write_results(marks_csv(document), feedback)
            if out:
                write_report(folder.report, folder.games, marks, document, settings)
        (print_json if json else print_marks)(document)
        note(f"The seed was {settings.seed}.")
        note(f"marks.csv, games.jsonl, feedback/ and report/ are in {out}." if out else _KEEP)


@contextmanager
def _stage(title: str, total: int) -> Iterator[Progress]:
    """A bar in a terminal, and a line now and then in a log."""
    done, last_line = 0, monotonic()
    with progress(title, total) as update:

        def advance(more: int) -> None:
            nonlocal done, last_line
            done += more
            update(done)
            if not stderr.is_terminal and monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                last_line = monotonic()
                note(f"{title}: {done:,} of {total:,} done.")

        yield advance


def _listed(text: str) -> list[str]:
    if exists(text):
        return [text]
    listed = [each.strip() for each in text.split(",")]
    if not all(listed):
        raise UsageError("--against takes a list with no spaces, as in random,greedy")
    return listed


def _bot(text: str) -> tuple[str, Program]:
    try:
        program = parse_program(text)
    except InputError as error:
        if isdir(text) or text.lower().endswith(".zip"):
            raise UsageError(f"{error}; if it holds a class, put --submissions before it") from None
        raise
    if program.is_human:
        raise UsageError("a run has no keyboard: to play yourself, use 'hanamikoji match'")
    return text, program


def _files_of(bots: Sequence[tuple[str, Program]]) -> list[Path]:
    return [
        program.folder or Path(program.command[0])
        for _, program in bots
        if program.folder or program.kind is Kind.PYTHON
    ]


def _read_class(source: Path, folder: OutFolder) -> list[Submission]:
    handed_in, passed_over = submissions_in(source, folder.scratch / "class", folder.path)
    if passed_over:
        note(f"Not taken for submissions: {', '.join(passed_over)}.")
    return handed_in


def _warn_of_slips(bots: list[str], seed: str | None) -> None:
    if bots:
        note(f"Ranked with the class: {some_of(bots)}. Baselines go in one list: --against A,B.")
    if seed and len(seed) < _SHORTEST_SAFE_SEED:
        note("A bot could guess so short a seed, and know the cards. For marks, leave it out.")


def _check_field(entries: Sequence[Entry], format: str) -> None:
    entrants = [entry.name for entry in entries if not entry.is_baseline]
    if len(entries) < 2:
        raise UsageError(f"{entrants[0]} has nobody to play: give another BOT, or --against")
    if len(entrants) > (most := FORMATS[format].max_entrants):
        raise UsageError(
            f"there are {len(entrants):,} entrants, and this format takes {most:,}: "
            "give fewer, or another --format, or --against"
        )
