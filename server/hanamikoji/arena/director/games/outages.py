"""Knows when the arena was out of order, so that no bot is blamed for what happened then."""

from hanamikoji.arena.director.games.live_game import LiveGame
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.game.termination import Termination


class Outages:
    def __init__(self, contests: TournamentIndex, clock: FairClock, grace_ms: int) -> None:
        self._contests = contests
        self._clock = clock
        self._grace_ms = grace_ms
        self._noted_at = 0
        self._unwell_hosts: set[str] = set()

    @property
    def goes_on(self) -> bool:
        return bool(self._unwell_hosts)

    def note(self) -> None:
        """Just now, a bot may be absent through no fault of its own."""
        self._noted_at = self._clock.now()
        for contest in self._contests.live.values():
            contest.no_shows_from = self._noted_at + self._grace_ms
            contest.restart_grace()

    def host_reports(self, host: str, *, unwell: bool) -> None:
        if unwell:
            self._unwell_hosts.add(host)
        if host in self._unwell_hosts:
            self.note()
        if not unwell:
            self._unwell_hosts.discard(host)

    def host_lost(self, host: str) -> None:
        self._unwell_hosts.discard(host)
        self.note()

    def excuses(self, game: LiveGame, termination: Termination) -> bool:
        # A timeout too, since a stream that has died unnoticed looks like a bot that is thinking.
        on_time = termination in (Termination.ABANDONED, Termination.TIMEOUT)
        return on_time and (self.goes_on or self._noted_at > game.dealt_at)
