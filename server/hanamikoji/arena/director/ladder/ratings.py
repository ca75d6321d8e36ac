"""The ratings, kept up with the results."""

from typing import NamedTuple

from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.throttled_cache import ThrottledCache
from hanamikoji.arena.resources import NodeResources
from hanamikoji.names import name_key
from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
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
    def __init__(self, resources: NodeResources, tallies: Tallies, registry: Registry) -> None:
        self.last_fit: Ratings = {}
        """By version id. It may be out of date: `ratings.get()` is not."""
        self.ratings = ThrottledCache(self._fit, lambda: self._revision, resources.clock)
        self._tallies = tallies
        self._revision = 0
        self._registry = registry
        self._workers = resources.workers
        self._pin = resources.settings.ladder.pin

    def count(self, counts: Counts) -> None:
        for (version, opponent, rated), more in counts.tallies.items():
            if rated and version < opponent:  # Each game is there twice, once for each side.
                self._tallies.add(version, opponent, more["wins"], more["losses"], more["draws"])
                self._revision += 1

    async def rows(self, all_versions: bool) -> list[LadderRow]:
        """Best first, with the largest group ahead of those that cannot be compared with it."""
        ratings = await self.ratings.get()
        shown = [
            (bot.stored, version, ratings[version.id])
            for bot in self._registry.by_id.values()
            if not bot.stored.banned
            for version in _rated_versions(bot, ratings)[: None if all_versions else 1]
        ]
        shown.sort(key=lambda row: (*_sort_key(row[2]), row[0].name_key, row[1].label))
        rows: list[LadderRow] = []
        for place, (stored, version, rating) in enumerate(shown, 1):
            tied = bool(rows) and _sort_key(rows[-1].rating) == _sort_key(rating)
            rows.append(LadderRow(rows[-1].rank if tied else place, stored, version, rating))
        return rows

    async def _fit(self) -> Ratings:
        if self._tallies:
            heavy = self._registry.version_count > _LIGHT_FIT
            self.last_fit = await self._workers.run(
                _fit, self._tallies.copy(), *self._pinned(), heavy=heavy
            )
        return self.last_fit

    def _pinned(self) -> tuple[list[int], float]:
        bot = self._registry.by_key.get(name_key(self._pin.bot)) if self._pin else None
        if not (self._pin and bot):
            return [], 0
        return [version.id for version in _latest_first(bot)], self._pin.rating


def _latest_first(bot: LiveBot) -> list[Version]:
    """The version that connected last, then the others from the newest."""
    versions = reversed(bot.versions.values())
    return sorted(versions, key=lambda version: version.label != bot.stored.version)


def _rated_versions(bot: LiveBot, ratings: Ratings) -> list[Version]:
    return [version for version in _latest_first(bot) if version.id in ratings]


def rating_of(ratings: Ratings, bot: LiveBot) -> float:
    """That of its latest rated version. A bot that has none is below all that have."""
    versions = _rated_versions(bot, ratings)
    return ratings[versions[0].id].rating if versions else float("-inf")


def _sort_key(rating: Rating) -> tuple[int, float]:
    return rating.group, -round(rating.rating, 4)


def _fit(tallies: Tallies, pinned_versions: list[int], pinned_rating: float) -> Ratings:
    from hanamikoji.ratings.fit import fit  # It loads numpy, which must not stop the games.

    players = {*tallies.firsts, *tallies.seconds} if pinned_versions else set()
    pinned = next((version for version in pinned_versions if version in players), None)
    return fit(tallies, None if pinned is None else (pinned, pinned_rating))
