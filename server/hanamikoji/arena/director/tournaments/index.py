"""Creating tournaments, finding one by name, and its standings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.throttled_cache import ThrottledCache
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.tournaments.settings import complete_settings
from hanamikoji.arena.director.watchers import Watchers
from hanamikoji.arena.director.writer import Transaction
from hanamikoji.arena.resources import NodeResources
from hanamikoji.arena.tokens import request_hash
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import check_name, name_key, unknown_name
from hanamikoji.store import tournaments
from hanamikoji.store.bots import Bot
from hanamikoji.store.results import Counts
from hanamikoji.store.tournaments import Change, StoredTournament, Tournament
from hanamikoji.tournaments.pairing import Entrant, FormatSettings, Pairing
from hanamikoji.tournaments.standings import Standing, standings_of
from hanamikoji.tournaments.states import State
from hanamikoji.v1.tournaments_pb2 import TournamentSettings

_LONGEST_REST_MS = 1000

# A tournament at one moment, with each entrant's standing and its number of games left.
_Ranked = tuple[Tournament, list[tuple[Standing, Entrant, int]]]


class StandingsRow(NamedTuple):
    standing: Standing
    entrant: Entrant
    games_left: int
    bot: Bot
    connected: bool


class TournamentIndex:
    """All tournaments by name. Live ones are in memory.

    An ended one is read when it is first asked for, and then kept without its pairings, which are
    most of its size. They are read once more for its standings, which are kept too.
    """

    def __init__(
        self,
        resources: NodeResources,
        loaded: Iterable[StoredTournament],
        bots: Mapping[int, LiveBot],
        watchers: Watchers,
    ) -> None:
        self.live = {each.tournament.name_key: LiveTournament(each, bots) for each in loaded}
        self._ended: dict[str, LiveTournament] = {}
        self._standings: dict[LiveTournament, ThrottledCache[_Ranked]] = {}
        self._voidings = 0
        self._resources = resources
        self._bots = bots
        self._watchers = watchers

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
            del self.live[tournament.stored.name_key]
            self._keep_ended(tournament.stored, tournament.stored_entrants)
        self._watchers.tell(tournament.stored.name_key)

    def count(self, counts: Counts) -> list[LiveTournament]:
        """Returns the live tournaments that these results belong to."""
        changed = [each for each in self.live.values() if each.stored.id in counts.tournaments]
        for tournament in changed:
            tournament.count(counts)
            self._watchers.tell(tournament.stored.name_key)
        return changed

    def connection_changed(self, bot: LiveBot) -> None:
        for key, tournament in self.live.items():
            if bot.stored.id in tournament.entrants:
                self._watchers.tell(key)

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
        if tournament not in self._standings:
            self._standings[tournament] = ThrottledCache(
                partial(self._rank, tournament),
                lambda: tournament.revision,
                self._resources.clock,
                partial(self._watchers.tell, tournament.stored.name_key),
                _LONGEST_REST_MS,
            )
        stored, ranked = await self._standings[tournament].get()
        rows = ((row, self._bots[row[0].bot]) for row in ranked)
        return stored, [StandingsRow(*row, bot.stored, bool(bot.connection)) for row, bot in rows]

    async def _rank(self, tournament: LiveTournament) -> _Ranked:
        stored, entrants = tournament.stored, tournament.stored_entrants
        if stored.state.has_ended:
            pairings = (await self._resources.database.read(tournaments.load, stored)).pairings
        else:
            pairings = list(tournament.pairings)
        settings = tournament.format_settings
        return await self._resources.workers.run(_ranked, settings, stored, entrants, pairings)

    async def _find(self, name: str) -> LiveTournament | None:
        key, database = name_key(name), self._resources.database
        while not (tournament := self.live.get(key) or self._ended.get(key)):
            voidings = self._voidings
            stored = await database.read(tournaments.by_name, key)
            if stored is None or not stored.state.has_ended:
                return self.live.get(key)
            entrants = await database.read(tournaments.entrants_of, stored.id)
            if voidings == self._voidings:  # Otherwise what we have read may be out of date.
                self._keep_ended(stored, entrants)
        return tournament

    def _add(self, new: Tournament) -> None:
        self.live[new.name_key] = LiveTournament(StoredTournament(new, [], [], {}), self._bots)

    def _keep_ended(self, stored: Tournament, entrants: list[Entrant]) -> None:
        ended = LiveTournament(StoredTournament(stored, entrants, [], {}), self._bots)
        self._ended.setdefault(stored.name_key, ended)


def _ranked(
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
