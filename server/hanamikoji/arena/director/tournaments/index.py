"""Creating tournaments, finding one by name, and its standings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.throttled_cache import ThrottledCache
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.tournaments.settings import complete_settings
from hanamikoji.arena.director.writer import Transaction
from hanamikoji.arena.resources import NodeResources
from hanamikoji.arena.tokens import request_hash
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import check_name, name_key, unknown_name
from hanamikoji.store import tournaments
from hanamikoji.store.bots import Bot
from hanamikoji.store.tournaments import Change, StoredTournament, Tournament
from hanamikoji.tournaments.pairing import Entrant, FormatSettings, Pairing
from hanamikoji.tournaments.standings import Standing, standings_of
from hanamikoji.tournaments.states import State
from hanamikoji.v1.tournaments_pb2 import TournamentSettings

_ENDED_KEPT = 16

# A tournament at one moment, with each entrant's standing and its number of games left.
_Ranked = tuple[Tournament, list[tuple[Standing, Entrant, int]]]


class StandingsRow(NamedTuple):
    standing: Standing
    entrant: Entrant
    games_left: int
    bot: Bot
    connected: bool


class TournamentIndex:
    """All tournaments by name. Live ones are in memory; an ended one is read when asked for."""

    def __init__(
        self,
        resources: NodeResources,
        loaded: Iterable[StoredTournament],
        bots: Mapping[int, LiveBot],
    ) -> None:
        self.live = {each.tournament.name_key: LiveTournament(each, bots) for each in loaded}
        self._ended: dict[str, LiveTournament] = {}
        self._standings: dict[LiveTournament, ThrottledCache[_Ranked]] = {}
        self._voidings = 0
        self._resources = resources
        self._bots = bots

    async def create(
        self, transaction: Transaction, name: str, asked: TournamentSettings, request_id: str
    ) -> None:
        check_name(name)
        settings, request = complete_settings(asked), request_hash(request_id)
        if existing := await self._find(name):
            if request and request == existing.stored.request_hash:
                return
            raise RefusalError(
                Code.ALREADY_EXISTS,
                f"a tournament named '{existing.stored.name}' already exists: choose another name",
            )
        encoded, now = settings.SerializeToString(), self._resources.clock.wall()
        new = Tournament(0, name, name_key(name), request, encoded, State.OPEN, now)
        transaction.write(tournaments.add, new, then=self._add)

    def apply(self, tournament: LiveTournament, change: Change) -> None:
        tournament.apply(change)
        self._standings.pop(tournament, None)
        if tournament.stored.state.has_ended:
            self._keep_ended(self.live.pop(tournament.stored.name_key))

    def games_voided(self) -> None:
        self._voidings += 1
        self._ended.clear()
        self._standings.clear()

    async def named(self, name: str) -> LiveTournament:
        tournament = await self._find(name)
        if tournament is None:
            raise unknown_name("tournament", name)
        return tournament

    async def standings(self, tournament: LiveTournament) -> tuple[Tournament, list[StandingsRow]]:
        async def compute() -> _Ranked:
            now = tournament.stored, tournament.stored_entrants, list(tournament.pairings)
            return await self._resources.workers.run(_rank, tournament.format_settings, *now)

        if tournament not in self._standings:
            cache = ThrottledCache(compute, lambda: tournament.revision, self._resources.clock)
            self._standings[tournament] = cache
        stored, ranked = await self._standings[tournament].get()
        rows = ((row, self._bots[row[0].bot]) for row in ranked)
        return stored, [StandingsRow(*row, bot.stored, bool(bot.connection)) for row, bot in rows]

    async def _find(self, name: str) -> LiveTournament | None:
        key, database = name_key(name), self._resources.database
        while not (tournament := self.live.get(key) or self._ended.get(key)):
            voidings = self._voidings
            stored = await database.read(tournaments.by_name, key)
            if stored is None or not stored.state.has_ended:
                return self.live.get(key)
            loaded = await database.read(tournaments.load, stored)
            if voidings == self._voidings:  # Otherwise what we have read may be out of date.
                self._keep_ended(LiveTournament(loaded, self._bots))
        return tournament

    def _add(self, new: Tournament) -> None:
        self.live[new.name_key] = LiveTournament(StoredTournament(new, [], [], {}), self._bots)

    def _keep_ended(self, tournament: LiveTournament) -> None:
        self._ended.setdefault(tournament.stored.name_key, tournament)
        if len(self._ended) > _ENDED_KEPT:
            self._standings.pop(self._ended.pop(next(iter(self._ended))), None)


def _rank(
    settings: FormatSettings, stored: Tournament, entrants: list[Entrant], pairings: list[Pairing]
) -> _Ranked:
    games_left: Counter[int] = Counter()
    for pairing in () if stored.state.has_ended else pairings:
        if pairing.second is not None:
            for bot in (pairing.first, pairing.second):
                games_left[bot] += pairing.games_left
    by_bot = {entrant.bot: entrant for entrant in entrants}
    standings = standings_of(settings, entrants, pairings)
    return stored, [(row, by_bot[row.bot], games_left[row.bot]) for row in standings]
