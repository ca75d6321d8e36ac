"""`hanamikoji check`."""

from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.phrases import counted
from hanamikoji_cli.commands.options import Duration, JsonFlag
from hanamikoji_cli.commands.running_bots import BotArgument, LoadTime, check_clock, running_bots
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.protocol_check.checker import PROTOCOL_CHECKS, ProtocolChecker
from hanamikoji_cli.terminal.output import print_json, progress, say
from hanamikoji_client.errors import Fault
from hanamikoji_runner.build import built
from hanamikoji_runner.check import CHECKS, Check
from hanamikoji_runner.engine import Conditions
from hanamikoji_runner.players.player import LOAD_SECONDS
from hanamikoji_runner.program import Kind, parse_program

_ALL_CHECKS = {"connection": ""} | CHECKS | PROTOCOL_CHECKS  # In the order of the report.


def check(
    bot: BotArgument,
    /,
    *,
    move_time: Duration = 1_000,
    bank: Duration = 10_000,
    load_time: LoadTime = LOAD_SECONDS,
    json: JsonFlag = False,
) -> None:
    """Test a bot before it enters anything.

    Plays it through every kind of decision, and games of several rounds. A `grpc:` bot also plays
    on a throw-away server: two games at once, with a rejected reply and a dropped connection. The
    exit code is 1 if the bot fails.

    Parameters
    ----------
    move_time
        Free time for each decision.
    bank
        Time for a whole game that overruns draw on.
    """
    with running_bots():
        program = parse_program(bot)
        if program.is_human:
            raise UsageError(
                "There is nothing to check in human. Try: hanamikoji match human greedy"
            )
        check_clock(move_time, bank)
        conditions = Conditions("check", move_time, bank, DEFAULT_MAX_ROUNDS, load_time)
        games, protocol, failure = Check(), ProtocolChecker(), None
        connects = program.kind is Kind.GRPC
        try:
            program = built(program)
            with progress("Checking") as update:
                if connects:
                    from hanamikoji_cli.protocol_check.games import check_protocol  # Slow.

                    check_protocol(program, conditions, protocol)
                games.play(program, conditions, lambda count: update(count, "decisions"))
        except Fault as fault:
            failure = fault
        outcomes = dict.fromkeys(_ALL_CHECKS, "untested") | dict.fromkeys(games.passed, "passed")
        outcomes |= protocol.outcomes if connects else dict.fromkeys(PROTOCOL_CHECKS, "skipped")
        document = {
            "passed": failure is None,
            "checks": outcomes,
            "games": games.games,
            "decisions": games.decisions,
            "slowest_move_ms": games.slowest_move_ms,
            "failure": failure and str(failure),
            "details": failure and failure.details,
        }
        if json:
            print_json(document)
        else:
            _print_report(program.name, document, connects)
        if failure:
            raise failure


def _print_report(name: str, report: Document, connects: bool) -> None:
    for key, outcome in report["checks"].items():
        if connects or key in CHECKS:
            reason = " (its Hello asks for one at a time)" if outcome == "skipped" else ""
            say(f"{outcome:<9} {_ALL_CHECKS[key]}{reason}")
    summary = f"{name} {'passed' if report['passed'] else 'failed'}"
    if report["decisions"]:
        summary += (
            f" after {counted(report['decisions'], 'decision')} and "
            f"{counted(report['games'], 'game')}. Its slowest move took "
            f"{report['slowest_move_ms']:,} ms"
        )
    say(f"{summary}.")
