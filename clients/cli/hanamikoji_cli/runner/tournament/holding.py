"""The stages of a run, from its entries to its results, with their progress."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from time import monotonic
from typing import TextIO

from hanamikoji.tournaments.formats import FORMATS, planned_rounds
from hanamikoji.tournaments.pairing import Pairing
from hanamikoji_cli.inputs.submissions import Submission
from hanamikoji_cli.runner.confinement.visible_files import VisibleFiles
from hanamikoji_cli.runner.spec import BotSpec
from hanamikoji_cli.runner.tournament.entry import Entry, playing
from hanamikoji_cli.runner.tournament.out_folder import OutFolder
from hanamikoji_cli.runner.tournament.preparing import Preparation
from hanamikoji_cli.runner.tournament.results import Results
from hanamikoji_cli.runner.tournament.schedule import Progress, legs_of, next_round, results_of
from hanamikoji_cli.runner.tournament.settings import RunSettings
from hanamikoji_cli.runner.tournament.store import Store
from hanamikoji_cli.runner.tournament.trials import TRIAL_GAMES, try_out
from hanamikoji_cli.terminal.output import note, progress, stderr
from hanamikoji_cli.text import counted
from hanamikoji_client.errors import BotError

_SECONDS_BETWEEN_LINES = 30


def hold(
    sources: Mapping[Entry, BotSpec | Submission],
    run: RunSettings,
    visible: VisibleFiles | None,
    out: OutFolder,
) -> Results:
    """Submissions are confined unless `visible` is None.

    Raises BotError if a baseline or a gauntlet's challenger cannot play.
    """
    entries = list(sources)
    with _stage("Building", len(entries)) as advance:
        Preparation(run, visible, out).prepare(sources, partial(advance, 1))
    for entry, source in sources.items():
        if isinstance(source, Submission):
            note(f"{entry.name}: {entry.failure or f'found {entry.found}'}")
        elif entry.name != source.name:
            note(f"{entry.name} is {entry.source}")
    with _stage("Trying each bot", TRIAL_GAMES * len(entries)) as advance:
        try_out(entries, run, out.store, advance)
    challenger = entries[:1] if FORMATS[run.format.format].has_challenger else []
    for entry in (*challenger, *(each for each in entries if each.is_baseline)):
        if entry.failure:
            details = "\n".join([entry.failure_output, entry.failure_details]).strip()
            raise BotError(f"the others cannot play {entry.name}, which {entry.failure}", details)
    results = Results(entries, run)
    with out.open_games(entry.name for entry in entries) as games:
        while pairings := next_round(entries, run, results.pairings):
            _play_round(pairings, entries, run, out.store, results, games)
    return results


def _play_round(
    pairings: Sequence[Pairing],
    entries: Sequence[Entry],
    run: RunSettings,
    store: Store,
    results: Results,
    games: TextIO,
) -> None:
    programs = playing(entries)
    planned = [
        (position, leg)
        for position, pairing in enumerate(pairings, start=len(results.pairings))
        for leg in legs_of(pairing, entries, programs, run)
    ]
    results.pairings += pairings
    legs = [leg for _, leg in planned]
    total = sum(len(leg.numbers) for leg in legs)
    kept = sum(len(leg.numbers) for leg in legs if leg.key in store)
    has_rounds = planned_rounds(run.format, len(programs)) > 1
    title = f"Round {pairings[0].round}" if has_rounds else "Playing"
    title += ", play-off" if pairings[0].playoff else ""
    earlier = f", of which {kept:,} were played in an earlier run" if kept else ""
    note(f"{title}: {counted(total, 'game')}{earlier}.")
    with (
        _stage(title, total - kept) as advance,
        closing(results_of(legs, run, store, advance)) as ended,
    ):
        for (position, _), leg in zip(planned, ended, strict=True):
            results.add(position, leg.result)
            games.write(leg.records)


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
