"""One tournament on a throw-away server, for `demo`, `match` and `check`."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.v1 import ladder_pb2, records_pb2, tournaments_pb2
from hanamikoji_cli.remote.calls import Remote
from hanamikoji_cli.remote.tokens import register_bot
from hanamikoji_cli.runner.grpc_program import SECONDS_TO_CONNECT, never_connected
from hanamikoji_cli.runner.online import RunningBot
from hanamikoji_cli.terminal.output import note
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import faults_of

POLL_SECONDS = 0.1
_SECONDS_BEFORE_HINT = 10

# A bot that dies or never connects is noticed sooner, by `follow`.
NO_SHOW_MS = 3_600_000


class LocalArena:
    def __init__(self, address: str, admin: Remote, name: str) -> None:
        self.address = address
        self._admin = admin
        self._name = name
        self._last_game = ""

    def create(
        self,
        *,
        players: int,
        games: int,
        move_time: int,
        bank: int,
        rated: bool,
        max_rounds: int = DEFAULT_MAX_ROUNDS,
    ) -> None:
        """Everyone plays everyone, once all have entered. Times are in milliseconds."""
        settings = tournaments_pb2.TournamentSettings(players=players, unrated=not rated)
        if players == 2:
            # In a gauntlet the first bot to enter gets seat 0 first. A round robin would draw lots.
            settings.format = tournaments_pb2.TOURNAMENT_FORMAT_GAUNTLET
        settings.no_show_ms = NO_SHOW_MS
        settings.games_per_pairing = games
        settings.move_time_ms, settings.bank_ms, settings.max_rounds = move_time, bank, max_rounds
        request = tournaments_pb2.CreateTournamentRequest(name=self._name, settings=settings)
        self._admin.tournaments.CreateTournament(request)

    def enter(self, name: str, concurrency: int = 1) -> Assignment:
        """Registers a bot and enters it, since a `grpc:` bot need not enter by itself."""
        token = register_bot(self._admin, name)
        request = tournaments_pb2.EnterTournamentRequest(tournament=self._name, bot=name)
        self._admin.tournaments.EnterTournament(request)
        return Assignment(self.address, token, self._name, concurrency=concurrency)

    def new_games(self) -> list[records_pb2.Game]:
        """The games that have ended since the last call."""
        request = records_pb2.ExportGamesRequest(after_id=self._last_game)
        games = [game for reply in self._admin.games.ExportGames(request) for game in reply.games]
        if games:
            self._last_game = games[-1].id
        return games

    def follow(
        self,
        games: int,
        bots: Mapping[str, RunningBot],
        seconds_to_connect: float = SECONDS_TO_CONNECT,
        restart: Callable[[str], bool] = lambda _name: False,
    ) -> Iterator[records_pb2.Game | None]:
        """Each game as it ends, and None now and then.

        Raises BotError if a bot never connects, or if it dies first and `restart` gives False.
        """
        absent, began, has_hinted = list(bots), time.monotonic(), False
        while True:
            # In this order, so that a bot that left after the last game is not taken for dead.
            gone = [name for name, bot in bots.items() if bot.has_ended()]
            ended = self.new_games()
            yield from ended
            yield None
            games -= len(ended)
            if games <= 0:
                return
            for name in gone:
                if not restart(name):
                    with faults_of(name):
                        raise bots[name].fault()
            if absent:
                away = [] if ended else [row.name for row in self.standings() if not row.connected]
                absent = [name for name in absent if name in away]
            waited = time.monotonic() - began
            if absent and waited > seconds_to_connect:
                with faults_of(absent[0]):
                    raise never_connected(seconds_to_connect)
            if absent and waited > _SECONDS_BEFORE_HINT and not has_hinted:
                has_hinted = True
                note(f"Waiting for {absent[0]} to connect. A first build can take minutes.")
            time.sleep(POLL_SECONDS)

    def standings(self) -> list[tournaments_pb2.Standing]:
        request = tournaments_pb2.GetTournamentRequest(tournament=self._name)
        return list(self._admin.tournaments.GetTournament(request).standings)

    def ladder(self) -> list[ladder_pb2.LadderEntry]:
        return list(self._admin.ladder.GetLadder(ladder_pb2.GetLadderRequest()).entries)


@contextmanager
def local_arena(
    name: str, seeds: Callable[[int], bytes] | None = None, **settings: object
) -> Iterator[LocalArena]:
    from hanamikoji.app import tune_process
    from hanamikoji.embedded import ThrowawayServer

    with (
        ThrowawayServer(seeds, **settings) as server,
        Remote(server.address, server.admin_token, patient=True, tls_ca="") as admin,
    ):
        tune_process()
        yield LocalArena(server.address, admin, name)
