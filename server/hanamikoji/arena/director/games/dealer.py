"""Starts games, and keeps track of them until they are stored or aborted."""

import asyncio
import heapq
from collections.abc import Iterable
from itertools import count

from hanamikoji.arena import messages
from hanamikoji.arena.director.bots.connections import Connections, LiveBot
from hanamikoji.arena.director.games.live_game import GameSettings, LiveGame
from hanamikoji.arena.director.tournaments.live_tournament import LivePairing
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.resources import Seeds
from hanamikoji.referee.time_control import TimeLeft
from hanamikoji.settings import Settings
from hanamikoji.v1 import play_pb2

_BOTS_PER_SLICE = 8
_SECONDS_BETWEEN_SLICES = 0.005


class Dealer:
    def __init__(
        self,
        roster: Connections,
        clock: FairClock,
        settings: Settings,
        send: messages.Send,
        epoch: int,
        seeds: Seeds,
    ) -> None:
        self.live: dict[str, LiveGame] = {}
        self.stopped = False
        self.games_aborted = 0
        # No two directors share an epoch, so no id is used twice, even by a game lost in a crash.
        self.game_ids = (f"{epoch}-{number}" for number in count(1))
        self._serials = count(1)
        self._roster = roster
        self._clock = clock
        self._lag_ms = settings.lag_allowance
        self._most_in_play = settings.limits.games_in_play
        self._send = send
        self._seeds = seeds
        self._waiting_for_room: dict[LiveBot, None] = {}

    @property
    def has_room(self) -> bool:
        return len(self.live) < self._most_in_play and not self.stopped

    def deal_to(self, *competitors: LiveBot) -> None:
        """Starts every tournament game that these bots can play now."""
        while self._waiting_for_room and self.has_room:
            longest_waiting = next(iter(self._waiting_for_room))
            del self._waiting_for_room[longest_waiting]
            self._fill([longest_waiting])
        self._fill([competitor for competitor in competitors if competitor.is_free])

    def deal_to_each(self, competitors: Iterable[LiveBot]) -> None:
        """A few at a time, so that the start of a large round holds up no game in play."""
        waiting = list(competitors)
        for competitor in waiting[:_BOTS_PER_SLICE]:
            self.deal_to(competitor)
        if (rest := waiting[_BOTS_PER_SLICE:]) and not self.stopped:
            asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_SLICES, self.deal_to_each, rest)

    def _fill(self, free: list[LiveBot]) -> None:
        playable = {
            fixture: None
            for competitor in free
            for fixture, opponent in competitor.due.items()
            if opponent.is_free
        }
        # The pairing that has had the least of its bots' time goes first, so that quick pairings
        # are not kept to the pace of a slow one.
        queue = [(f.in_play, f.time_spent_ms, order, f) for order, f in enumerate(playable)]
        heapq.heapify(queue)
        while queue and any(competitor.is_free for competitor in free):
            if not self.has_room:
                self._waiting_for_room.update(dict.fromkeys(free))
                return
            _, _, order, fixture = heapq.heappop(queue)
            if fixture.first.competitor.is_free and fixture.second.competitor.is_free:
                number = fixture.take_number()
                first, second = fixture.seating(number)
                fixture.in_play += 1
                players = first.competitor, second.competitor
                self.start(players, GameSettings.of(fixture), fixture, number)
                if fixture.has_undealt_games:
                    heapq.heappush(queue, (fixture.in_play, fixture.time_spent_ms, order, fixture))

    def start(
        self,
        players: tuple[LiveBot, LiveBot],
        terms: GameSettings,
        fixture: LivePairing | None = None,
        number: int = 0,
    ) -> None:
        first, second = players[0].presence, players[1].presence
        assert first and second
        game = LiveGame(
            id=next(self.game_ids),
            seed=self._seeds(number),
            terms=terms,
            fixture=fixture,
            number=number,
            players=players,
            versions=(first.version, second.version),
            seat_hosts=[first.host, second.host],
            table_host=first.host,  # Seats alternate, so refereeing spreads as the bots do.
            hosts={first.host, second.host},
            dealt_at=self._clock.now(),
        )
        self.live[game.id] = players[0].games[game.id] = players[1].games[game.id] = game
        # From here and not from the table, so that a bot hears first how its last game ended.
        for seat, player in enumerate(players):
            self._roster.notify(player, game.started(seat))
        serial = next(self._serials)
        if second.host != game.table_host:
            self._send(second.host, messages.Announced(game.id, serial))
        deal = messages.Deal(
            game.id,
            game.seed,
            TimeLeft(self._lag_ms, terms.move_time_ms, terms.bank_ms),
            terms.max_rounds,
            [players[0].bot.id, players[1].bot.id],
            [first.host, second.host],
            serial,
        )
        self._send(game.table_host, deal)

    def follow(self, competitor: LiveBot, host: str) -> None:
        """Moves a bot's seats to the host that it has connected to."""
        for game in list(competitor.games.values()):
            seat = game.players.index(competitor)
            if game.seat_hosts[seat] != host and not game.finished:
                game.seat_hosts[seat] = host
                game.hosts.add(host)
                self._send(game.table_host, messages.Reseat(game.id, seat, host))

    def release(self, game: LiveGame) -> None:
        """Frees the game's two places. Call it after the bots have been told how it ended."""
        del self.live[game.id]
        if game.fixture:
            game.fixture.in_play -= 1
            game.fixture.time_spent_ms += self._clock.now() - game.dealt_at
        for player in game.players:
            del player.games[game.id]
            self._roster.let_go_if_leaving(player)

    def abort(self, games: list[LiveGame], why: str) -> None:
        """The games count for nobody, and are dealt afresh if their tournaments go on."""
        self.games_aborted += len(games)
        for game in games:
            self._send(game.table_host, messages.Abort(game.id))
            for player in game.players:
                self._roster.notify(player, play_pb2.GameAborted(game_id=game.id, message=why))
            self.release(game)
            if game.fixture:
                game.fixture.give_back(game.number)
        for game in games:
            self.deal_to(*game.players)
