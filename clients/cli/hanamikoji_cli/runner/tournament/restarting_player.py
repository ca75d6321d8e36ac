"""A player that is started again after each fault, and that keeps a report of its games."""

from hanamikoji.game.actions import Action
from hanamikoji.game.termination import Termination
from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli.runner.children import Children
from hanamikoji_cli.runner.confinement.supervisor import Supervisor
from hanamikoji_cli.runner.copies.copy import HangError, LoadError
from hanamikoji_cli.runner.copies.starting import new_copy
from hanamikoji_cli.runner.tables.game import Player, termination_of
from hanamikoji_cli.runner.tournament.entry import Program
from hanamikoji_cli.runner.tournament.reports import FAULTS_KEPT, BotReport, FaultReport
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import BotError
from hanamikoji_client.faults import describe

MOST_TIMEOUTS_IN_A_ROW = 3
"""Each costs a whole clock, so after these a bot loses the rest of its leg unplayed."""

_LONGEST_CAUSE = 300
_LONGEST_DETAILS = 6_000


class RestartingPlayer(Player):
    """Call `get_ready` before each game, `note_result` after it, and `stop` in the end."""

    def __init__(self, program: Program, children: Children, load_seconds: float | None) -> None:
        super().__init__(program.spec.name, program.version)
        self.report = BotReport()
        self._program = program
        self._children = children
        self._load_seconds = load_seconds
        self._supervisor: Supervisor | None = None
        self._timeouts_in_a_row = 0
        self._last_decision: Decision | None = None

    @property
    def has_given_up(self) -> bool:
        return self.report.load_failed or self._timeouts_in_a_row >= MOST_TIMEOUTS_IN_A_ROW

    def get_ready(self) -> None:
        self.fault = None
        if self._supervisor or self.has_given_up:
            return
        self._supervisor = supervisor = self._program.supervisor(self._children)
        self.copy = new_copy(supervisor, self._program.spec, self._load_seconds, has_keyboard=False)
        try:
            self.copy.start()
            self.copy.wait_until_loaded()
        except BotError as fault:
            self.fault = fault
            self.report.load_failed = True
        self.report.warning = self.copy.warning[:_LONGEST_CAUSE]

    def choose(self, decision: Decision) -> Action | None:
        self._last_decision = decision
        action = super().choose(decision)
        if self.fault is None:
            self.report.has_answered = True
            if self.copy.seconds_taken > self.report.slowest_seconds:
                self.report.slowest_seconds = self.copy.seconds_taken
                self.report.slowest_position = describe(decision)
        return action

    def note_result(self, game: Game, seat: int) -> None:
        report, fault, termination = self.report, self.fault, termination_of(game)
        has_won = game.HasField("winner") and game.winner == seat
        is_late = termination is Termination.TIMEOUT and not has_won
        report.wins += has_won
        if termination is Termination.NO_SHOW:
            report.no_shows += not has_won
        elif is_late or isinstance(fault, HangError):
            report.timeouts += 1
            self._timeouts_in_a_row += 1
        else:
            self._timeouts_in_a_row = 0
        report.load_failed |= isinstance(fault, LoadError)
        # A bot may be stuck in taking memory, where Python cannot show its line.
        if is_late and fault and self._supervisor and (peak := self._supervisor.peak_memory):
            fault.details += f"\n\nIt had taken {peak / 1e6:,.0f} MB of memory."
        if fault:
            self._note_fault(fault, game, seat, output=self.stop(at_once=True))
        elif is_late and self._last_decision:
            lateness = BotError("the bot ran out of time", describe(self._last_decision))
            self._note_fault(lateness, game, seat, output="")

    def stop(self, *, at_once: bool = False) -> str:
        """Gives the end of what it has printed since it was last started."""
        supervisor, self._supervisor = self._supervisor, None
        if supervisor is None:
            return ""
        supervisor.close(at_once=at_once)
        output = supervisor.output.text()
        self.report.output = output or self.report.output
        return output

    def _note_fault(self, fault: BotError, game: Game, seat: int, output: str) -> None:
        self.report.faults += 1
        if len(self.report.first_faults) < FAULTS_KEPT:
            cause, details = str(fault)[:_LONGEST_CAUSE], fault.details[-_LONGEST_DETAILS:]
            opponent = game.players[1 - seat].name
            self.report.first_faults.append(FaultReport(cause, details, game.id, opponent, output))
