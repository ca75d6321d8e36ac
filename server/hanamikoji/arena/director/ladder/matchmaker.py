"""Deals games to the bots that ask for ladder games."""

import asyncio
import random

from hanamikoji.arena.director.bots.connections import Connections, LiveBot
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.games.live_game import GameSettings
from hanamikoji.arena.director.ladder.ratings import Ladder
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.token_bucket import TokenBucket
from hanamikoji.game.state import DEFAULT_MAX_ROUNDS
from hanamikoji.ratings.matchmaking import choose_opponent
from hanamikoji.ratings.rating import Rating
from hanamikoji.settings import LadderSettings

_SHORTLIST = 64
_MOST_PER_PASS = 50
_REFIT_SECONDS = 2


class Matchmaker:
    """Each version has an allowance of games that it may call for; its opponent's is not touched.

    So a newcomer is rated quickly even among bots whose allowances are long spent, and the number
    of games is still bounded by the sum of the allowances.
    """

    def __init__(
        self,
        roster: Connections,
        dealer: Dealer,
        ladder: Ladder,
        clock: FairClock,
        settings: LadderSettings,
        rng: random.Random,
    ) -> None:
        self._roster = roster
        self._dealer = dealer
        self._ladder = ladder
        self._clock = clock
        self._settings = settings
        self._rng = rng
        self._terms = GameSettings("", settings.move_time, settings.bank, DEFAULT_MAX_ROUNDS, True)
        self._allowances: dict[int, TokenBucket] = {}
        self._dealt_since_fit = False

    async def keep_ratings_fresh(self) -> None:
        while True:
            await asyncio.sleep(_REFIT_SECONDS)
            if self._dealt_since_fit:
                self._dealt_since_fit = False
                await self._ladder.ratings.get()

    def deal(self) -> None:
        seekers = [bot for bot in self._roster.present.values() if _seeks_ladder_game(bot)]
        now = self._clock.real()
        callers = [bot for bot in seekers if self._allowance(bot).available(now) >= 1]
        for caller in self._sample(callers, _MOST_PER_PASS):
            candidates = [
                bot
                for bot in self._sample(seekers, _SHORTLIST)
                if bot is not caller and bot.is_free and not bot.shares_owner_with(caller)
            ]
            if candidates and caller.is_free and self._dealer.has_room:
                self._allowance(caller).take(now)
                ratings = [self._rating(bot) for bot in candidates]
                opponent = candidates[choose_opponent(self._rating(caller), ratings, self._rng)]
                first, second = self._sample([caller, opponent], 2)
                self._dealer.start((first, second), self._terms)
                self._dealt_since_fit = True

    def _sample(self, bots: list[LiveBot], most: int) -> list[LiveBot]:
        return self._rng.sample(bots, min(most, len(bots)))

    def _rating(self, competitor: LiveBot) -> Rating | None:
        return self._ladder.last_fit.get(_version_id(competitor))

    def _allowance(self, competitor: LiveBot) -> TokenBucket:
        version = _version_id(competitor)
        if version not in self._allowances:
            burst, pace = self._settings.burst, self._settings.games_per_minute / 60
            self._allowances[version] = TokenBucket(max(burst, pace > 0), pace, self._clock.real())
        return self._allowances[version]


def _version_id(competitor: LiveBot) -> int:
    assert competitor.presence
    return competitor.presence.version.id


def _seeks_ladder_game(competitor: LiveBot) -> bool:
    # A bot whose tournament opponent is only busy must wait, or the two might never both be free.
    return (
        competitor.presence is not None
        and competitor.presence.hello.ladder
        and competitor.is_free
        and not any(opponent.presence for opponent in competitor.due.values())
    )
