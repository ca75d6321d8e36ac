"""One tournament on a throw-away server, for `demo`, `match` and `check`."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from hanamikoji.v1 import ladder_pb2, records_pb2, tournaments_pb2
from hanamikoji_cli.errors import UsageError
from hanamikoji_cli.remote.calls import Remote
from hanamikoji_cli.remote.tokens import register_bot
from hanamikoji_cli.runner.bot_process import BotProcess
from hanamikoji_cli.terminal.output import note
from hanamikoji_client.assignment import Assignment
from hanamikoji_client.errors import BotError

POLL_SECONDS = 0.1
_SECONDS_BEFORE_HINT = 10

# Long enough for the first build of a Rust or Java bot. A bot that dies is noticed at once.
NO_SHOW_MS = 3_600_000


class LocalArena:
    def __init__(self, address: str, admin: Remote, name: str) -> None:
        self.address = address
        self._admin = admin
        self._name = name
        self._last_game = ""

    def create(self, *, players: int, games: int, move_time: int, bank: int, rated: bool) -> None:
        """Everyone plays everyone, once all have entered. Times are in milliseconds."""
        settings = tournaments_pb2.TournamentSettings(players=players, unrated=not rated)
        if players == 2:
            # In a gauntlet the first bot to enter gets seat 0 first. A round robin would draw lots.
            settings.format = tournaments_pb2.TOURNAMENT_FORMAT_GAUNTLET
        settings.no_show_ms = NO_SHOW_MS
        settings.games_per_pairing = games
        try:
            settings.move_time_ms, settings.bank_ms = move_time, bank
        except ValueError:
            raise UsageError("That is too long for a clock. Give a shorter time.") from None
        request = tournaments_pb2.CreateTournamentRequest(name=self._name, settings=settings)
        self._admin.tournaments.CreateTournament(request)

    def enter(self, name: str, version: str = "", concurrency: int = 1) -> Assignment:
        """Registers a bot and enters it, since a `grpc:` bot need not enter by itself."""
        token = register_bot(self._admin, name)
        request = tournaments_pb2.EnterTournamentRequest(tournament=self._name, bot=name)
        self._admin.tournaments.EnterTournament(request)
        return Assignment(self.address, token, self._name, version, concurrency)

    def new_games(self) -> list[records_pb2.Game]:
        """The games that have ended since the last call."""
        request = records_pb2.ExportGamesRequest(after_id=self._last_game)
        games = [game for batch in self._admin.games.ExportGames(request) for game in batch.games]
        if games:
            self._last_game = games[-1].id
        return games

    def follow(
        self, games: int, bots: Mapping[str, BotProcess]
    ) -> Iterator[records_pb2.Game | None]:
        """Each game as it ends, and None now and then. Raises BotError if a bot dies first."""
        absent = set(bots)
        hint_at = time.monotonic() + _SECONDS_BEFORE_HINT
        while True:
            # In this order, so that a bot that left after the last game is not taken for dead.
            gone = [name for name, bot in bots.items() if bot.exit_code is not None]
            ended = self.new_games()
            yield from ended
            yield None
            games -= len(ended)
            if games <= 0:
                return
            if gone:
                fault = bots[gone[0]].fault()
                raise BotError(f"{gone[0]}: {fault}", fault.details)
            if absent and time.monotonic() > hint_at:
                absent &= {each.name for each in self.standings() if not each.connected}
                while absent:
                    note(f"Waiting for {absent.pop()} to connect. A first build can take minutes.")
            time.sleep(POLL_SECONDS)

    def standings(self) -> list[tournaments_pb2.Standing]:
        request = tournaments_pb2.GetTournamentRequest(tournament=self._name)
        return list(self._admin.tournaments.GetTournament(request).standings)

    def ladder(self) -> list[ladder_pb2.LadderEntry]:
        return list(self._admin.ladder.GetLadder(ladder_pb2.GetLadderRequest()).entries)


@contextmanager
def local_arena(name: str, seeds: Callable[[int], bytes] | None = None) -> Iterator[LocalArena]:
    from hanamikoji.app import tune_process
    from hanamikoji.embedded import ThrowawayServer

    with (
        ThrowawayServer(seeds) as server,
        Remote(server.address, server.admin_token, patient=True, tls_ca="") as admin,
    ):
        tune_process()
        yield LocalArena(server.address, admin, name)
