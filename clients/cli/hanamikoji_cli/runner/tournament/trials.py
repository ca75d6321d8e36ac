"""A few games against `random` that count for nothing, to find the bots that cannot play at all."""

from collections.abc import Sequence
from contextlib import closing

from hanamikoji_cli.runner.spec import parse_spec
from hanamikoji_cli.runner.tournament.entry import Entry, Program
from hanamikoji_cli.runner.tournament.legs import Leg
from hanamikoji_cli.runner.tournament.reports import BotReport
from hanamikoji_cli.runner.tournament.restarting_player import MOST_TIMEOUTS_IN_A_ROW
from hanamikoji_cli.runner.tournament.schedule import Progress, play_legs
from hanamikoji_cli.runner.tournament.settings import RunSettings
from hanamikoji_cli.runner.tournament.store import Store

TRIAL_GAMES = MOST_TIMEOUTS_IN_A_ROW


def try_out(entries: Sequence[Entry], run: RunSettings, store: Store, progress: Progress) -> None:
    """Marks as failed each entry that does not load, never answers, or always runs out of time."""
    # No entry can have this name.
    opponent = Program(parse_spec("random")._replace(name="(trial)"), "")
    secret = run.secret("trial")
    trials = {}
    for entry in entries:
        if entry.program:
            leg = Leg((entry.program, opponent), range(TRIAL_GAMES), "trial", secret)
            if leg.key not in store:
                trials[leg.key] = entry, leg
    progress(TRIAL_GAMES * (len(entries) - len(trials)))
    with closing(play_legs([leg for _, leg in trials.values()], run, progress)) as ended:
        for trial in ended:
            entry, _ = trials[trial.key]
            report = trial.result.reports[entry.name]
            if stage := _failed_stage(report):
                fault = report.first_faults[0]
                entry.fail(stage, fault.cause, fault.details, fault.output)
            else:
                # A failure is tried again next time, since a missing library may have caused it.
                store.put(trial)


def _failed_stage(report: BotReport) -> str | None:
    if report.load_failed:
        return "did not load"
    if report.timeouts == TRIAL_GAMES:
        return "did not answer in time"
    if report.faults and not report.has_answered:
        return "did not answer"
    return None
