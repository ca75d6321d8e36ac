"""The stages of a run: building the entries, their trial games, and the rounds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, closing
from typing import TextIO

from hanamikoji.phrases import counted, some_of
from hanamikoji.tournaments.formats import FORMATS, planned_rounds
from hanamikoji.tournaments.pairing import Pairing
from hanamikoji_client.errors import Fault
from hanamikoji_runner.engine import Batch, play_batches
from hanamikoji_runner.marking.batch_results import BatchResult, BotReport
from hanamikoji_runner.marking.builds import Builds
from hanamikoji_runner.marking.entries import Entry
from hanamikoji_runner.marking.marks import Marks
from hanamikoji_runner.marking.schedule import TRIAL_GAMES, batches_of, next_round, trial_of
from hanamikoji_runner.program import TRIAL_OPPONENT, Program

log = logging.getLogger("hanamikoji_runner")

Progress = Callable[[int], None]
"""Called with the number of items that have just been finished."""
Stage = Callable[[str, int], AbstractContextManager[Progress]]
"""Shows a title, and the progress towards a total."""


class Run:
    def __init__(self, entries: Sequence[Entry], builds: Builds, stage: Stage) -> None:
        self._entries = entries
        self._builds = builds
        self._settings = builds.run
        self._store = builds.out.store
        self._stage = stage

    def play(self) -> Marks:
        """Raises Fault if a baseline or a gauntlet's challenger cannot play."""
        entries, settings = self._entries, self._settings
        with self._stage("Building", len(entries)) as progress:
            self._builds.build_all(entries, progress)
        for entry in entries:
            if not isinstance(entry.given, Program):
                log.info("%s: %s", entry.name, entry.failure or f"found {entry.found}")
            elif entry.name != entry.given.name:
                log.info("%s is %s", entry.name, entry.source)
        self._give_salts()
        self._try_out()
        challenger = entries[:1] if FORMATS[settings.format.format].has_challenger else []
        for entry in (*challenger, *(each for each in entries if each.is_baseline)):
            if entry.failure:
                details = "\n".join([entry.failure_output, entry.failure_details]).strip()
                raise Fault(f"the others cannot play {entry.name}, which {entry.failure}", details)
        marks = Marks(entries, settings)
        with self._builds.out.open_games() as games:
            while pairings := next_round(entries, settings, marks.pairings):
                self._play_round(pairings, marks, games)
        return marks

    def _give_salts(self) -> None:
        work = {
            entry: f"{entry.id or entry.name} {entry.found.program.version}"
            for entry in self._entries
            if entry.student and entry.found
        }
        salts = self._store.first_seen(dict.fromkeys(work.values(), self._store.salt()))
        for entry, key in work.items():
            entry.salt = salts[key]
        if names := [entry.name for entry in work if entry.salt]:
            log.info(
                "These came after the first marking, so they get new cards: %s.", some_of(names)
            )

    def _try_out(self) -> None:
        """Plays the trials. A failure is not stored: a missing library may be installed later."""
        trials = {each: trial_of(each, self._settings) for each in self._entries if each.program}
        passed = self._store.still_valid(trial.key for trial in trials.values())
        entry_of = {trial.key: entry for entry, trial in trials.items() if trial.key not in passed}
        batches = [trial for trial in trials.values() if trial.key not in passed]
        with (
            self._stage("Trying each bot", TRIAL_GAMES * len(batches)) as progress,
            closing(self._results(batches, progress)) as ended,
        ):
            for key, result in ended:
                entry = entry_of[key]
                if stage := _failed_stage(report := result.reports[entry.name]):
                    fault = report.first_faults[0]
                    entry.fail(stage, fault.cause, fault.details, fault.output)
                else:
                    self._store.put(key, result)

    def _play_round(self, pairings: Sequence[Pairing], marks: Marks, games: TextIO) -> None:
        planned = [
            (position, batch)
            for position, pairing in enumerate(pairings, start=len(marks.pairings))
            for batch in batches_of(pairing, self._entries, self._settings)
        ]
        marks.pairings += pairings
        stored = self._store.still_valid(batch.key for _, batch in planned)
        missing = [batch for _, batch in planned if batch.key not in stored]
        total = sum(len(batch.numbers) for _, batch in planned)
        to_play = sum(len(batch.numbers) for batch in missing)
        field = sum(bool(entry.program) for entry in self._entries)
        has_rounds = planned_rounds(self._settings.format, field) > 1
        title = f"Round {pairings[0].round}" if has_rounds else "Playing"
        title += ", play-off" if pairings[0].playoff else ""
        earlier = f", of which {total - to_play:,} were played in an earlier run"
        log.info("%s: %s%s.", title, counted(total, "game"), earlier if to_play < total else "")
        with (
            self._stage(title, to_play) as progress,
            closing(self._results(missing, progress)) as ended,
        ):
            for position, batch in planned:  # Count them in this order, whichever batch ends first.
                while batch.key not in stored:
                    key, result = next(ended)
                    self._store.put(key, result)
                    stored.add(key)
                result = self._store.get(batch.key)
                marks.add(position, result)
                games.writelines(result.records)

    def _results(
        self, batches: Sequence[Batch], progress: Progress
    ) -> Generator[tuple[str, BatchResult], None, None]:
        """Plays the batches, and yields each key and result as that batch ends."""
        sizes = {batch.key: len(batch.numbers) for batch in batches}
        in_play = defaultdict[str, BatchResult](BatchResult)
        processes = min(self._settings.processes, len(batches))
        programs = [TRIAL_OPPONENT, *(entry.program for entry in self._entries if entry.program)]
        games = play_batches(programs, batches, self._settings.conditions, processes)
        with closing(games):
            for played in filter(None, games):
                progress(1)
                in_play[key := played.batch_key].add(played)
                if len(in_play[key].records) == sizes[key]:
                    yield key, in_play.pop(key)


def _failed_stage(trial: BotReport) -> str | None:
    if trial.failed_starts:
        return "did not load"
    if trial.timeouts == TRIAL_GAMES:
        return "did not answer in time"
    if trial.faults and not trial.has_answered:
        return "did not answer"
    return None
