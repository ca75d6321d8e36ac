"""The ratings, kept up with the results."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import structlog

from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.throttled_cache import ThrottledCache
from hanamikoji.arena.resources import NodeResources
from hanamikoji.arena.slices import in_slices
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import name_key
from hanamikoji.ratings.fitted import Ratings
from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.store.bots import Bot, Version
from hanamikoji.store.results import Counts

# Up to this many versions, a fit takes a few milliseconds.
_LIGHT_FIT = 150
# Short, since a large fit has a process of its own, and a result may have to wait for two fits.
_LONGEST_REST_MS = 100

log = structlog.get_logger()


class LadderRow(NamedTuple):
    rank: int
    bot: Bot
    version: Version
    rating: Rating


class Ladder:
    def __init__(
        self,
        resources: NodeResources,
        tallies: Tallies,
        registry: Registry,
        on_change: Callable[[], None],
    ) -> None:
        self.last_fit = Ratings()
        """By version id, best first. It may be out of date: `ratings.get()` renews it."""
        self.ratings = ThrottledCache(
            self._fit, lambda: self._revision, resources.clock, on_change, _LONGEST_REST_MS
        )
        self._tallies = tallies
        self._revision = 0
        self._failing = False
        self._registry = registry
        self._on_change = on_change
        self._workers = resources.workers
        self._pin = resources.settings.ladder.pin

    def count(self, counts: Counts) -> None:
        for (version, opponent, rated), more in counts.tallies.items():
            if rated and version < opponent:  # Each game is there twice, once for each side.
                self._tallies.add(version, opponent, more["wins"], more["losses"], more["draws"])
                self._revision += 1
                self._on_change()

    async def rows(self, all_versions: bool, most: int) -> list[LadderRow]:
        """The top of the ladder. The largest group is ahead of those that it is not linked to."""
        ratings = await self.ratings.get()
        if self._failing and not ratings:
            raise RefusalError(Code.INTERNAL, "the ratings have failed: the server's log says why")
        rows: list[LadderRow] = []
        async for _, tied in in_slices(groupby(ratings.items(), _sort_key), 200):
            sharing = []
            for version_id, rating in tied:
                version = self._registry.versions[version_id]
                bot = self._registry.by_id[version.bot_id]
                if not bot.stored.banned and (all_versions or version is _latest(bot, ratings)):
                    sharing.append(LadderRow(len(rows) + 1, bot.stored, version, rating))
            rows += sorted(sharing, key=lambda row: (row.bot.name_key, row.version.label))
            if len(rows) >= most:
                break
        return rows[:most]

    async def _fit(self) -> Ratings:
        """A fit changes nothing, so one that fails is no reason to stop the games."""
        if not self._tallies:
            return self.last_fit
        heavy = len(self._registry.versions) > _LIGHT_FIT
        try:
            self.last_fit = await self._workers.run(
                _fit, self._tallies.copy(), *self._pinned(), self.last_fit, heavy=heavy
            )
        except Exception as error:
            if not self._failing:
                log.error("cannot refresh the ratings: the ladder stands still", exc_info=error)
            self._failing = True
            self._revision += 1  # So that the next reader tries again.
            self._on_change()
        else:
            if self._failing:
                log.warning("the ratings are refreshed again")
            self._failing = False
        return self.last_fit

    def _pinned(self) -> tuple[list[int], float]:
        bot = self._registry.by_key.get(name_key(self._pin.bot)) if self._pin else None
        if not (self._pin and bot):
            return [], 0
        return [version.id for version in _latest_first(bot)], self._pin.rating


def _latest_first(bot: LiveBot) -> Iterator[Version]:
    """The version that connected last, then all from the newest."""
    if current := bot.versions.get(bot.stored.version):
        yield current
    yield from reversed(bot.versions.values())


def _latest(bot: LiveBot, ratings: Ratings) -> Version | None:
    """The one that stands for the bot on the ladder."""
    return next((version for version in _latest_first(bot) if version.id in ratings), None)


def seeding_strength(ratings: Ratings, bot: LiveBot) -> float:
    """What the ladder ranks it by. A bot that is not rated is below all that are."""
    version = _latest(bot, ratings)
    return ratings[version.id].low if version else float("-inf")


def _sort_key(rated: tuple[int, Rating]) -> tuple[int, float]:
    """By the lower end of the interval, which a few lucky games cannot lift."""
    _, rating = rated
    return rating.group, -rating.low


def _fit(
    tallies: Tallies, pinned_versions: list[int], pinned_rating: float, previous: Ratings
) -> Ratings:
    from hanamikoji.ratings.fit import fit  # It loads numpy, which must not stop the games.

    pinned = next((version for version in pinned_versions if version in tallies), None)
    ratings = fit(tallies, None if pinned is None else (pinned, pinned_rating), previous)
    return Ratings(sorted(ratings.items(), key=_sort_key))
