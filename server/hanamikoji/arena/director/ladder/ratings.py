"""The ratings, kept up with the results."""

from typing import NamedTuple

from hanamikoji.arena.director.bots.connections import Connections, LiveBot
from hanamikoji.arena.director.throttled_cache import ThrottledCache
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.worker_pool import WorkerPool
from hanamikoji.names import name_key
from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.settings import Pin
from hanamikoji.store.bots import Bot, Version
from hanamikoji.store.results import Counts

# Up to this many versions, a fit takes a few milliseconds.
_LIGHT_FIT = 150

Ratings = dict[int, Rating]


class LadderRow(NamedTuple):
    rank: int
    bot: Bot
    version: Version
    rating: Rating


class Ladder:
    def __init__(
        self,
        tallies: Tallies,
        roster: Connections,
        workers: WorkerPool,
        clock: FairClock,
        pin: Pin | None,
    ) -> None:
        self.last_fit: Ratings = {}
        """By version id. It may be out of date: `ratings.get()` is not."""
        self.ratings = ThrottledCache(self._fit, lambda: self._revision, clock)
        self._tallies = tallies
        self._revision = 0
        self._roster = roster
        self._workers = workers
        self._pin = pin

    def count(self, counts: Counts) -> None:
        for (version, opponent, rated), more in counts.tallies.items():
            if rated and version < opponent:  # Each game is there twice, once for each side.
                self._tallies.add(version, opponent, more["wins"], more["losses"], more["draws"])
                self._revision += 1

    async def rows(self, all_versions: bool) -> list[LadderRow]:
        """Best first, with the largest group ahead of those that cannot be compared with it."""
        ratings = await self.ratings.get()
        shown = [
            (competitor.bot, version, ratings[version.id])
            for competitor in self._roster.by_id.values()
            if not competitor.bot.banned
            for version in rated_versions(competitor, ratings)[: None if all_versions else 1]
        ]
        shown.sort(key=lambda row: (*_standing(row[2]), row[0].name_key, row[1].label))
        rows: list[LadderRow] = []
        for place, (bot, version, rating) in enumerate(shown, 1):
            tied = bool(rows) and _standing(rows[-1].rating) == _standing(rating)
            rows.append(LadderRow(rows[-1].rank if tied else place, bot, version, rating))
        return rows

    async def _fit(self) -> Ratings:
        if self._tallies:
            heavy = len(self._roster.versions) > _LIGHT_FIT
            self.last_fit = await self._workers.run(
                _fit, self._tallies.copy(), *self._pinned(), heavy=heavy
            )
        return self.last_fit

    def _pinned(self) -> tuple[list[int], float]:
        competitor = self._roster.by_key.get(name_key(self._pin.bot)) if self._pin else None
        if not (self._pin and competitor):
            return [], 0
        return [version.id for version in latest_first(competitor)], self._pin.rating


def latest_first(competitor: LiveBot) -> list[Version]:
    """The version that connected last, then the others from the newest."""
    versions = reversed(competitor.versions.values())
    return sorted(versions, key=lambda version: version.label != competitor.bot.version)


def rated_versions(competitor: LiveBot, ratings: Ratings) -> list[Version]:
    return [version for version in latest_first(competitor) if version.id in ratings]


def _standing(rating: Rating) -> tuple[int, float]:
    return rating.group, -round(rating.rating, 4)


def _fit(tallies: Tallies, pinned_versions: list[int], pinned_rating: float) -> Ratings:
    from hanamikoji.ratings.fit import fit  # It imports numpy, which is slow: not on the loop.

    players = {*tallies.firsts, *tallies.seconds} if pinned_versions else set()
    pinned = next((version for version in pinned_versions if version in players), None)
    return fit(tallies, None if pinned is None else (pinned, pinned_rating))
