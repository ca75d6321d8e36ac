"""A match in which a `grpc:` bot plays. That needs a real server, with all its services."""

from collections import deque
from collections.abc import Generator
from contextlib import ExitStack

from hanamikoji.v1 import game_pb2, play_pb2
from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli.runner.children import SECONDS_TO_FINISH
from hanamikoji_cli.runner.copies.copy import Copy
from hanamikoji_cli.runner.grpc_program import SECONDS_TO_CONNECT, GrpcProgram
from hanamikoji_cli.runner.local_arena import local_arena
from hanamikoji_cli.runner.match.settings import TOURNAMENT, Fault, MatchEvent, MatchSettings
from hanamikoji_cli.runner.online import RunningBot, running_bot
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import BotError, faults_of

# There is no network, but a decision and its reply still take about this long through gRPC.
_LAG_ALLOWANCE = "2ms"


def play_on_a_server(match: MatchSettings) -> Generator[MatchEvent | None, None, None]:
    """What happens, and None now and then. Raises BotError. Close it to stop the match."""
    bots: dict[str, RunningBot] = {}
    recovery = _Recovery(bots, is_wanted=match.recover)
    with ExitStack() as stack:
        arena = stack.enter_context(
            local_arena(TOURNAMENT, match.seed_of_game, lag_allowance=_LAG_ALLOWANCE)
        )
        arena.create(
            players=2,
            games=match.games,
            move_time=match.conditions.move_time_ms,
            bank=match.conditions.bank_ms,
            max_rounds=match.conditions.max_rounds,
            rated=False,
        )
        for spec in match.bots:
            assignment = arena.enter(spec.name, match.games_at_once)
            with faults_of(spec.name):
                bots[spec.name] = stack.enter_context(
                    running_bot(spec, assignment, match.load_seconds, recovery.copy_failed)
                )
        limit = match.load_seconds or SECONDS_TO_CONNECT
        for game in arena.follow(match.games, bots, limit, recovery.program_ended):
            yield game
            if game:
                recovery.game_ended(game)
            while recovery.faults:
                yield recovery.faults.popleft()
        for bot in bots.values():
            bot.has_ended(within=SECONDS_TO_FINISH)  # It has yet to hear the last results.


class _Recovery:
    """Makes a fault cost one game. The server sees only that the bot resigns, or is late."""

    def __init__(self, bots: dict[str, RunningBot], *, is_wanted: bool) -> None:
        self.faults: deque[Fault] = deque()
        self._bots = bots
        self._is_wanted = is_wanted
        self._have_played: set[str] = set()
        """The bots that have ended a game since they last started."""

    def copy_failed(self, copy: Copy, fault: BotError) -> bool:
        if self._is_wanted:
            self.faults.append(Fault(copy.spec.name, fault))
        return self._is_wanted

    def program_ended(self, name: str) -> bool:
        program = self._bots[name]
        if not (self._is_wanted and isinstance(program, GrpcProgram)):
            return False
        # A program that cannot even get into a game would be restarted for ever.
        if not (_resign_games(program.assignment) or name in self._have_played):
            return False
        self._restart(name, program, program.fault())
        return True

    def game_ended(self, game: Game) -> None:
        if game.termination != game_pb2.TERMINATION_RESIGNED:
            self._have_played.update(self._bots)
        if self._is_wanted and game.termination == game_pb2.TERMINATION_TIMEOUT:
            loser = game.players[1 - game.winner].name
            if isinstance(program := self._bots[loser], GrpcProgram):
                self._restart(loser, program, BotError("the program ran out of time, and may hang"))

    def _restart(self, name: str, program: GrpcProgram, fault: BotError) -> None:
        self.faults.append(Fault(name, fault))
        self._have_played.discard(name)
        program.restart()


def _resign_games(assignment: Assignment) -> bool:
    """Does so in the place of a program that has died. Says whether it had any."""
    frames: list[play_pb2.PlayResponse] = []
    link = assignment.link()
    link.leave(resign=True)
    link.run(frames.append)
    return any(event.welcome.live_games for frame in frames for event in frame.events)
