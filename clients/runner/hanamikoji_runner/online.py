"""Putting a program on a server, which then holds the clock."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Empty, SimpleQueue

from hanamikoji.game.actions import Action
from hanamikoji.game.termination import Termination
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.bot import Bot, Resign
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import Fault
from hanamikoji_client.notices import GameOver, GameStarted, RoundScored
from hanamikoji_runner.players.by_kind import PLAYERS
from hanamikoji_runner.players.player import Player
from hanamikoji_runner.processes.children import Children
from hanamikoji_runner.processes.cores import cores
from hanamikoji_runner.processes.process_groups import Process
from hanamikoji_runner.program import Program
from hanamikoji_runner.sandbox.confinement import ConfinedProcess

log = logging.getLogger("hanamikoji_runner")

MOST_PLAYERS = max(64, cores())
# A new game can be announced a moment before the player that it is meant for hears of its last.
_SECONDS_FOR_A_PLAYER_TO_COME_FREE = 0.2


class PlayerPool(Bot):
    """Players as one `Bot` of the SDK. Each game in play has a player, and a thread, of its own."""

    version: str

    def __init__(self, children: Children, program: Program, load_seconds: float) -> None:
        self._children = children
        self._program = program
        self._load_seconds = load_seconds
        self._free: SimpleQueue[Player] = SimpleQueue()
        self._player_of: dict[str, Player | None] = {}
        """None for a game whose player has failed."""
        self._have_answered: set[Player] = set()

    def add_player(self, has_keyboard: bool = False) -> None:
        program = self._program
        player = PLAYERS[program.kind](self._children, program, self._load_seconds, has_keyboard)
        self._start(player)
        self.version = player.version

    def on_game_started(self, notice: GameStarted) -> None:
        self._tell(notice)

    def choose(self, decision: Decision) -> Action:
        with self._player_for(decision.game_id) as player:
            if player and (action := player.choose(decision).action):
                self._have_answered.add(player)
                return action
        raise Resign

    def on_round_scored(self, notice: RoundScored) -> None:
        self._tell(notice)

    def on_game_over(self, notice: GameOver) -> None:
        self._tell(notice)
        if player := self._player_of.pop(notice.game_id):
            self._free.put(player)

    def _tell(self, notice: GameStarted | RoundScored | GameOver) -> None:
        with self._player_for(notice.game_id) as player:
            if player:
                player.tell(notice)

    @contextmanager
    def _player_for(self, game_id: str) -> Iterator[Player | None]:
        while game_id not in self._player_of:
            try:
                free = self._free.get(timeout=_SECONDS_FOR_A_PLAYER_TO_COME_FREE)
                self._player_of[game_id] = free
            except Empty:  # The server has more games for us than we have asked for this time.
                self.add_player()
        player = self._player_of[game_id]
        try:
            yield player
        except Fault as fault:
            # One long thought should cost one game, but a bot that never answers would lose all.
            if fault.termination is not Termination.HANG or player not in self._have_answered:
                raise
            log.warning("%s\nRestarting, because %s.", fault.details, fault)
            self._player_of[game_id] = None
            self._have_answered.remove(player)
            player.stop(at_once=True)
            self._start(player)

    def _start(self, player: Player) -> None:
        player.start()
        player.wait_until_ready()
        self._free.put(player)


@contextmanager
def player_pool(program: Program, count: int, load_seconds: float) -> Iterator[PlayerPool]:
    """Its players have all started. No more start at once than there are cores. Raises Fault."""
    # On the way out, the children stop first, and so let the threads end.
    with ThreadPoolExecutor(cores()) as threads, Children() as children:
        pool = PlayerPool(children, program, load_seconds)
        list(threads.map(pool.add_player, [count == 1] * count))
        yield pool


def start_connecting(children: Children, program: Program, assignment: Assignment) -> Process:
    """For a `grpc:` bot, which makes its own connection to a real server."""
    process = ConfinedProcess(children, program.confinement, program.folder)
    return process.start(program.command, env=assignment.environment())
