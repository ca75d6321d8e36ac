"""The ladder of each season."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from hanamikoji.arena.director.bots.registry import Registry
from hanamikoji.arena.director.ladder.live_season import LiveSeason, sort_key
from hanamikoji.arena.director.writer import Transaction, Writer
from hanamikoji.arena.resources import NodeResources
from hanamikoji.arena.slices import in_slices
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import check_name, name_key, unknown_name
from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.store import seasons
from hanamikoji.store.bots import Bot, Version
from hanamikoji.store.database import StoreError
from hanamikoji.store.results import Counts
from hanamikoji.store.seasons import Season

_SECONDS_BETWEEN_SAVES = 10


class LadderRow(NamedTuple):
    rank: int
    bot: Bot
    version: Version
    rating: Rating


class Ladder:
    def __init__(
        self,
        resources: NodeResources,
        stored: Sequence[Season],
        tallies: Tallies,
        registry: Registry,
        on_change: Callable[[], None],
    ) -> None:
        """`tallies` belong to the last season in `stored`, which is the current one."""
        self._resources = resources
        self._registry = registry
        self._on_change = on_change
        self._seasons: dict[int, LiveSeason] = {}
        self._counted = asyncio.Event()
        for season in stored:
            self._add(season, tallies if season is stored[-1] else None)

    def count(self, counts: Counts) -> None:
        for (version, opponent, rated, season_id), more in counts.tallies.items():
            if rated and version < opponent:  # Each game is there twice, once for each side.
                results = more["wins"], more["losses"], more["draws"]
                self._seasons[season_id].count(version, opponent, *results)
                self._counted.set()

    def season_id_at(self, wall_ms: int) -> int:
        for season in reversed(self._seasons.values()):
            if season.stored.started_at <= wall_ms:
                return season.stored.id
        return min(self._seasons)

    def start_season(self, transaction: Transaction, name: str) -> None:
        def started(season: Season) -> None:
            self.season.end()
            self._add(season, Tallies())
            self._on_change()

        check_name(name)
        if (taken := self._find(name)) is None:
            self.season.save_ratings(transaction)
            new = Season(0, name, name_key(name), self._resources.clock.wall())
            transaction.write(seasons.start, self.season.stored.id, new, then=started)
        elif taken is not self.season:
            raise RefusalError(
                Code.ALREADY_EXISTS, f"a past season is named '{taken.stored.name}': choose another"
            )

    async def keep_past_ratings(self, writer: Writer, unsaved: Sequence[int]) -> None:
        self.season.unsaved |= dict.fromkeys(unsaved, 0)
        while True:
            if not self.season.unsaved:
                self._counted.clear()
                await self._counted.wait()
            await asyncio.sleep(_SECONDS_BETWEEN_SAVES)
            with suppress(StoreError):
                await self.season.ratings.get()
                async with writer.transaction() as transaction:
                    self.season.save_ratings(transaction)

    async def rows(
        self, name: str, most: int, *, all_versions: bool, all_bots: bool
    ) -> list[LadderRow]:
        """The first `most` rows of the named season's ladder, or else of the current one."""
        if (season := self._find(name) if name else self.season) is None:
            raise unknown_name("season", name)
        ratings = await season.ratings.get()
        if season.failing and not ratings:
            raise RefusalError(Code.INTERNAL, "the ratings have failed: the server's log says why")
        all_bots = all_bots or season is not self.season
        rows: list[LadderRow] = []
        async for _, tied in in_slices(groupby(ratings.items(), sort_key), 200):
            sharing = []
            for version_id, rating in tied:
                version = self._registry.versions[version_id]
                bot = self._registry.by_id[version.bot_id]
                is_listed = not bot.stored.banned and (all_bots or self._is_active(bot.stored))
                if is_listed and (all_versions or version is season.latest(bot, ratings)):
                    sharing.append(LadderRow(len(rows) + 1, bot.stored, version, rating))
            rows += sorted(sharing, key=lambda row: (row.bot.name_key, row.version.label))
            if len(rows) >= most:
                break
        return rows[:most]

    def _is_active(self, bot: Bot) -> bool:
        longest = self._resources.settings.ladder.hide_after
        is_idle = longest and self._resources.clock.wall() - bot.last_played_at > longest
        return not (bot.retired or is_idle)

    def _find(self, name: str) -> LiveSeason | None:
        key = name_key(name)
        return next((each for each in self._seasons.values() if each.stored.name_key == key), None)

    def _add(self, stored: Season, tallies: Tallies | None) -> None:
        self.season = LiveSeason(self._resources, stored, tallies, self._registry, self._on_change)
        """The current season."""
        self._seasons[stored.id] = self.season
