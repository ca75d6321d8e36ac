"""Finding a tournament by name, and its standings."""

from collections import Counter
from typing import NamedTuple

from hanamikoji.arena.director.bots.connections import Connections
from hanamikoji.arena.director.throttled_cache import ThrottledCache
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.worker_pool import WorkerPool
from hanamikoji.names import name_key, unknown_name
from hanamikoji.store import tournaments
from hanamikoji.store.database import Database
from hanamikoji.store.tournaments import StoredTournament, Tournament
from hanamikoji.tournaments.pairing import Entrant, FormatSettings, Pairing
from hanamikoji.tournaments.standings import Standing, standings_of

_ENDED_KEPT = 16


class Scoreboard(NamedTuple):
    """One moment of a tournament."""

    tournament: Tournament
    settings: FormatSettings
    rows: list[tuple[Standing, Entrant, int]]
    """With each entrant's number of games left."""


class TournamentIndex:
    """Every live tournament is in memory; an ended one is read when it is asked for."""

    def __init__(
        self, database: Database, roster: Connections, workers: WorkerPool, clock: FairClock
    ) -> None:
        self.live: dict[str, LiveTournament] = {}
        self._ended: dict[str, LiveTournament] = {}
        self._scoreboards: dict[LiveTournament, ThrottledCache[Scoreboard]] = {}
        self._voidings = 0
        self._database = database
        self._roster = roster
        self._workers = workers
        self._clock = clock

    def add(self, schedule: StoredTournament) -> LiveTournament:
        contest = self.live[schedule.tournament.name_key] = LiveTournament(schedule, self._roster)
        return contest

    def retire(self, contest: LiveTournament) -> None:
        self._keep(self.live.pop(contest.stored.name_key))

    def changed(self, contest: LiveTournament) -> None:
        """Makes the next scoreboard a fresh one."""
        self._scoreboards.pop(contest, None)

    def games_voided(self) -> None:
        self._voidings += 1
        self._ended.clear()
        self._scoreboards.clear()

    async def find(self, name: str) -> LiveTournament | None:
        key = name_key(name)
        while not (contest := self.live.get(key) or self._ended.get(key)):
            voidings = self._voidings
            stored = await self._database.read(tournaments.by_name, key)
            if stored is None or not stored.state.has_ended:
                return self.live.get(key)
            schedule = await self._database.read(tournaments.load, stored)
            if voidings == self._voidings:
                self._keep(LiveTournament(schedule, self._roster))
        return contest

    async def named(self, name: str) -> LiveTournament:
        contest = await self.find(name)
        if contest is None:
            raise unknown_name("tournament", name)
        return contest

    async def scoreboard(self, contest: LiveTournament) -> Scoreboard:
        async def compute() -> Scoreboard:
            moment = (
                contest.stored,
                contest.format_settings,
                contest.entrants,
                list(contest.pairings),
            )
            return await self._workers.run(_scoreboard, *moment)

        if contest not in self._scoreboards:
            self._scoreboards[contest] = ThrottledCache(
                compute, lambda: contest.revision, self._clock
            )
        return await self._scoreboards[contest].get()

    def _keep(self, ended: LiveTournament) -> None:
        self._ended.setdefault(ended.stored.name_key, ended)
        if len(self._ended) > _ENDED_KEPT:
            self.changed(self._ended.pop(next(iter(self._ended))))


def _scoreboard(
    tournament: Tournament,
    settings: FormatSettings,
    entrants: list[Entrant],
    pairings: list[Pairing],
) -> Scoreboard:
    games_left: Counter[int] = Counter()
    for pairing in () if tournament.state.has_ended else pairings:
        if pairing.second is not None:
            for bot in (pairing.first, pairing.second):
                games_left[bot] += pairing.games_left
    by_bot = {entrant.bot: entrant for entrant in entrants}
    table = standings_of(settings, entrants, pairings)
    return Scoreboard(tournament, settings, [(s, by_bot[s.bot], games_left[s.bot]) for s in table])
