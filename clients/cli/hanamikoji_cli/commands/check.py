"""`hanamikoji check`."""

from hanamikoji_cli.check.checker import CHECKS, Checker
from hanamikoji_cli.check.games import play_games
from hanamikoji_cli.commands.options import Duration, JsonFlag
from hanamikoji_cli.commands.running_bots import BotArgument, LoadTime, check_clock, running_bots
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.runner.spec import parse_spec
from hanamikoji_cli.terminal.output import print_json, say
from hanamikoji_cli.text import counted
from hanamikoji_client.errors import BotError


def check(
    bot: BotArgument,
    /,
    *,
    move_time: Duration = 1_000,
    bank: Duration = 10_000,
    load_time: LoadTime = None,
    json: JsonFlag = False,
) -> None:
    """Test a bot before it enters anything.

    Plays it on a throw-away server through every kind of decision, games of several rounds, two
    games at once, and two faults that it causes on purpose: a rejected reply and a dropped
    connection. The exit code is 1 if the bot fails.

    Parameters
    ----------
    move_time
        Free time for each decision.
    bank
        Time for a whole game that overruns draw on.
    """
    with running_bots():
        spec = parse_spec(bot)
        if spec.is_human:
            raise UsageError(
                "There is nothing to check in human. Try: hanamikoji match human greedy"
            )
        check_clock(move_time, bank)
        checker = Checker()
        fault = play_games(spec, checker, move_time, bank, load_time)
        if json:
            print_json(_document(checker, fault))
        else:
            _print_report(spec.name, checker, fault)
        if fault:
            raise fault


def _document(checker: Checker, fault: BotError | None) -> dict[str, object]:
    return {
        "passed": fault is None,
        "checks": checker.outcomes,
        "games": checker.games,
        "decisions": checker.decisions,
        "slowest_move_ms": round(checker.slowest_move * 1000),
        "failure": fault and str(fault),
        "details": fault and fault.details,
    }


def _print_report(name: str, checker: Checker, fault: BotError | None) -> None:
    for key, outcome in checker.outcomes.items():
        reason = " (its Hello asks for one at a time)" if outcome == "skipped" else ""
        say(f"{outcome:<9} {CHECKS[key]}{reason}")
    summary = f"{name} {'failed' if fault else 'passed'}"
    if checker.decisions:
        summary += (
            f" after {counted(checker.decisions, 'decision')} and "
            f"{counted(checker.games, 'game')}. Its slowest move took "
            f"{checker.slowest_move * 1000:,.0f} ms"
        )
    say(f"{summary}.")
