"""Starts games, and keeps track of them until they are stored or aborted."""

import asyncio
import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Self

from hanamikoji.arena import messages
from hanamikoji.arena.director.bots.connections import Connections, pushed_out
from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.games.live_game import GameSettings, LiveGame
from hanamikoji.arena.director.tournaments.frozen_versions import may_play
from hanamikoji.arena.director.tournaments.live_tournament import LivePairing
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import RETIRED, Code
from hanamikoji.referee.time_control import TimeLeft
from hanamikoji.v1 import play_pb2

_BOTS_PER_SLICE = 8
_SECONDS_BETWEEN_SLICES = 0.005


@dataclass(slots=True, eq=False)
class BotGames:
    """The games that one bot is playing, and those that it is due to play."""

    bot: LiveBot
    in_play: dict[str, LiveGame] = field(default_factory=dict)
    due: dict[LivePairing, Self] = field(default_factory=dict)
    """Its pairings that are due, each with the opponent."""

    @property
    def is_free(self) -> bool:
        connection = self.bot.connection
        return (
            connection is not None
            and len(self.in_play) < connection.hello.capacity
            and connection.is_stored
            and not (connection.draining or connection.leaving or self.bot.stored.retired)
            and not self.bot.successor
        )

    @property
    def may_be_silent(self) -> bool:
        """It has lost on time without a word since, and one more game might be one too many."""
        losses = self.bot.connection.silent_losses if self.bot.connection else 0
        return losses > 0 and losses + len(self.in_play) >= messages.MOST_SILENT_LOSSES

    @property
    def is_awaited(self) -> bool:
        """Whether it is due to play a connected bot, in a tournament that is no challenge.

        It must then start no lesser game, or the two might never both be free.
        """
        return any(
            opponent.bot.connection and not pairing.tournament.is_challenge
            for pairing, opponent in self.due.items()
        )

    @property
    def is_free_for_the_ladder(self) -> bool:
        """A challenge holds back only its last place, since a house bot may always have one."""
        if not self.is_free or self.may_be_silent or self.is_awaited:
            return False
        assert self.bot.connection
        if len(self.in_play) + 1 < self.bot.connection.hello.capacity:
            return True
        return not any(each.bot.connection and not each.is_awaited for each in self.due.values())


class Dealer:
    """Holds the games in play and the pairings that are due, and starts each game."""

    def __init__(
        self, resources: NodeResources, connections: Connections, send: messages.Send, epoch: int
    ) -> None:
        self.in_play: dict[str, LiveGame] = {}
        self.stopped = False
        self.games_aborted = 0
        # No two directors share an epoch, so no id is used twice, even by a game lost in a crash.
        self.game_ids = (f"{epoch}-{number}" for number in count(1))
        self._serials = count(1)
        self._resources = resources
        self._connections = connections
        self._send = send
        self._by_bot: dict[LiveBot, BotGames] = {}
        self._waiting_for_room: dict[BotGames, None] = {}

    @property
    def has_room(self) -> bool:
        most = self._resources.settings.limits.games_in_play
        return len(self.in_play) < most and not self.stopped

    def games_of(self, bot: LiveBot) -> BotGames:
        return self._by_bot.get(bot) or self._by_bot.setdefault(bot, BotGames(bot))

    def update_due(self, pairings: Iterable[LivePairing]) -> None:
        """Call it for any pairing whose `is_due` may have changed."""
        for pairing in pairings:
            first, second = self.games_of(pairing.first.bot), self.games_of(pairing.second.bot)
            if pairing.is_due:
                first.due[pairing], second.due[pairing] = second, first
            else:
                first.due.pop(pairing, None)
                second.due.pop(pairing, None)

    def take_number(self, pairing: LivePairing) -> int:
        number = pairing.take_number()
        if not pairing.has_undealt_games:
            self.update_due([pairing])
        return number

    def deal_to(self, *bots: LiveBot) -> None:
        """Starts every tournament game that these bots can play now."""
        while self._waiting_for_room and self.has_room:
            longest_waiting = next(iter(self._waiting_for_room))
            del self._waiting_for_room[longest_waiting]
            self._fill([longest_waiting])
        self._fill([games for games in map(self.games_of, bots) if games.is_free])

    async def deal_to_each(self, bots: list[LiveBot]) -> None:
        """A few at a time, so that the start of a large round holds up no game in play."""
        for number, bot in enumerate(bots, 1):
            self.deal_to(bot)
            if number % _BOTS_PER_SLICE == 0:
                await asyncio.sleep(_SECONDS_BETWEEN_SLICES)

    def _fill(self, free: list[BotGames]) -> None:
        playable = {
            pairing: (games, opponent)
            for games in free
            for pairing, opponent in games.due.items()
            if opponent.is_free
        }
        # The pairing that has had the least of its bots' time goes first, so that quick pairings
        # are not kept to the pace of a slow one.
        queue = [(p.in_play, p.time_spent_ms, order, p) for order, p in enumerate(playable)]
        heapq.heapify(queue)
        while queue and any(games.is_free for games in free):
            if not self.has_room:
                self._waiting_for_room.update(dict.fromkeys(free))
                return
            _, _, order, pairing = heapq.heappop(queue)
            games, opponent = playable[pairing]
            if games.is_free and opponent.is_free and _may_deal(pairing, games, opponent):
                number = self.take_number(pairing)
                pairing.in_play += 1
                pairing.restart_grace()
                self.start(pairing.seating(number), GameSettings.of(pairing), pairing, number)
                if pairing.has_undealt_games:
                    heapq.heappush(queue, (pairing.in_play, pairing.time_spent_ms, order, pairing))

    def start(
        self,
        players: tuple[LiveBot, LiveBot],
        settings: GameSettings,
        pairing: LivePairing | None = None,
        number: int = 0,
    ) -> None:
        first, second = players[0].connection, players[1].connection
        assert first and second
        game = LiveGame(
            id=next(self.game_ids),
            seed=self._resources.new_seed(),
            settings=settings,
            pairing=pairing,
            number=number,
            players=players,
            versions=(players[0].connected_version, players[1].connected_version),
            seat_hosts=[first.host, second.host],
            table_host=first.host,  # Seats alternate, so both bots' hosts referee equally often.
            hosts={first.host, second.host},
            dealt_at=self._resources.clock.now(),
        )
        self.in_play[game.id] = game
        for seat, player in enumerate(players):
            self.games_of(player).in_play[game.id] = game
            # The director sends this, not the table, so that it follows the bot's last result.
            self._connections.notify(player, game.started(seat))
        serial = next(self._serials)
        if second.host != game.table_host:
            self._send(second.host, messages.Announced(game.id, serial))
        lag_ms = self._resources.settings.lag_allowance
        deal = messages.Deal(
            game.id,
            game.seed,
            TimeLeft(lag_ms, settings.move_time_ms, settings.bank_ms),
            settings.max_rounds,
            [players[0].stored.id, players[1].stored.id],
            [first.host, second.host],
            serial,
        )
        self._send(game.table_host, deal)

    def bot_connected(self, bot: LiveBot, host: str) -> None:
        """Moves its seats to that host, and fills its free places."""
        for game in list(self.games_of(bot).in_play.values()):
            seat = game.players.index(bot)
            if game.seat_hosts[seat] != host and not game.finished:
                game.seat_hosts[seat] = host
                game.hosts.add(host)
                self._send(game.table_host, messages.Reseat(game.id, seat, host))
        self.deal_to(bot)
        self.dismiss_if_done(bot)

    def bot_leaving(self, bot: LiveBot, asked: messages.Leaving) -> None:
        assert bot.connection
        bot.connection.leaving = asked
        for game in list(self.games_of(bot).in_play.values()) if asked.resign else ():
            self._send(game.table_host, messages.Resigned(game.id, game.players.index(bot)))
        self.dismiss_if_done(bot)

    def dismiss_if_done(self, bot: LiveBot) -> None:
        """Ends the stream of a bot that has no game in play, and is to get no more."""
        if not bot.connection or self.games_of(bot).in_play:
            return
        if bot.successor:
            why = pushed_out(bot, bot.connection.hello, bot.successor.hello)
            self._connections.dismiss(bot, why.code, why.message, why.reason)
        elif bot.connection.leaving:
            bot.is_restarting = bot.connection.leaving.restart
            self._connections.dismiss(bot, Code.OK, "")
        elif bot.stored.retired:
            self._connections.dismiss(bot, Code.FAILED_PRECONDITION, RETIRED)
        elif bot.connection.draining:
            self._connections.dismiss(bot, Code.UNAVAILABLE, "this node is stopping: connect again")

    def release(self, game: LiveGame) -> None:
        """Frees the game's two places. Call it after the bots have been told how it ended."""
        del self.in_play[game.id]
        if game.pairing:
            game.pairing.in_play -= 1
            game.pairing.time_spent_ms += self._resources.clock.now() - game.dealt_at
        for player in game.players:
            del self.games_of(player).in_play[game.id]
            self.dismiss_if_done(player)

    def abort(self, games: list[LiveGame], why: str) -> None:
        """The games count for nobody, and are dealt afresh if their tournaments go on."""
        self.games_aborted += len(games)
        for game in games:
            self._send(game.table_host, messages.Abort(game.id))
            for player in game.players:
                self._connections.notify(player, play_pb2.GameAborted(game_id=game.id, message=why))
            self.release(game)
            if game.pairing:
                game.pairing.give_back(game.number)
                self.update_due([game.pairing])
        for game in games:
            self.deal_to(*game.players)


def _may_deal(pairing: LivePairing, *both: BotGames) -> bool:
    tournament = pairing.tournament
    if tournament.is_challenge:
        return not any(games.is_awaited for games in both)
    return may_play(tournament, pairing.first) and may_play(tournament, pairing.second)
