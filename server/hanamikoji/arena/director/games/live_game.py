"""A game from its deal until its result is stored, and the rows that results become."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from hanamikoji.arena.director.bots.connections import LiveBot
from hanamikoji.arena.director.tournaments.live_tournament import LivePairing
from hanamikoji.arena.messages import Finished
from hanamikoji.game.deals import seed_hash
from hanamikoji.game.termination import Termination
from hanamikoji.store.bots import Version
from hanamikoji.store.results import Result
from hanamikoji.v1 import play_pb2, records_pb2
from hanamikoji.wire.actions import TERMINATION_NUMBERS


class GameSettings(NamedTuple):
    tournament: str
    move_time_ms: int
    bank_ms: int
    max_rounds: int
    rated: bool

    @staticmethod
    def of(fixture: LivePairing) -> GameSettings:
        name, settings = fixture.contest.stored.name, fixture.contest.settings
        return GameSettings(
            name, settings.move_time_ms, settings.bank_ms, settings.max_rounds, not settings.unrated
        )


@dataclass(slots=True, eq=False)
class LiveGame:
    """Each pair is by seat."""

    id: str
    seed: bytes
    terms: GameSettings
    fixture: LivePairing | None
    number: int
    players: tuple[LiveBot, LiveBot]
    versions: tuple[Version, Version]
    """Those that were dealt in, whatever the bots reconnect as."""
    seat_hosts: list[str]
    table_host: str
    hosts: set[str]
    """Every host that it has been on. If any of them is lost, so is the game."""
    dealt_at: int
    finished: bool = False

    def started(self, seat: int) -> play_pb2.GameStarted:
        started = play_pb2.GameStarted(
            game_id=self.id,
            tournament=self.terms.tournament,
            seat=seat,
            opponent=self.players[1 - seat].bot.name,
            opponent_version=self.versions[1 - seat].label,
            max_rounds=self.terms.max_rounds,
            seed_hash=seed_hash(self.seed),
        )
        started.time_control.move_time_ms = self.terms.move_time_ms
        started.time_control.bank_ms = self.terms.bank_ms
        return started

    def result(self, finished: Finished, wall_ms: int) -> Result:
        first, second = self.players
        rated = self.terms.rated and not first.shares_owner_with(second)
        record = records_pb2.Game(
            id=self.id,
            number=self.number,
            winner=finished.winner,
            termination=TERMINATION_NUMBERS[finished.termination],
            seed_hash=seed_hash(self.seed),
            seed=self.seed,
            forfeit_time_ms=finished.forfeit_time_ms,
            rated=rated,
        )
        record.players.add(name=first.bot.name, version=self.versions[0].label)
        record.players.add(name=second.bot.name, version=self.versions[1].label)
        return Result(
            id=self.id,
            tournament_id=self.fixture.contest.stored.id if self.fixture else None,
            pairing=self.fixture.position if self.fixture else None,
            number=self.number,
            bot_0=first.bot.id,
            bot_1=second.bot.id,
            version_0=self.versions[0].id,
            version_1=self.versions[1].id,
            winner=finished.winner,
            termination=finished.termination.value,
            rated=rated,
            moves_0=finished.moves[0],
            moves_1=finished.moves[1],
            time_used_ms_0=finished.time_used_ms[0],
            time_used_ms_1=finished.time_used_ms[1],
            record=_completed(record, self.terms, wall_ms) + finished.rounds,
        )


def no_show_result(
    game_id: str, fixture: LivePairing, number: int, winner: int | None, wall_ms: int
) -> Result:
    first, second = (entry.competitor.bot for entry in fixture.seating(number))
    record = records_pb2.Game(
        id=game_id,
        number=number,
        players=[records_pb2.Player(name=first.name), records_pb2.Player(name=second.name)],
        winner=winner,
        termination=TERMINATION_NUMBERS[Termination.NO_SHOW],
    )
    return Result(
        id=game_id,
        tournament_id=fixture.contest.stored.id,
        pairing=fixture.position,
        number=number,
        bot_0=first.id,
        bot_1=second.id,
        winner=winner,
        termination=Termination.NO_SHOW.value,
        record=_completed(record, GameSettings.of(fixture), wall_ms),
    )


def _completed(record: records_pb2.Game, terms: GameSettings, wall_ms: int) -> bytes:
    record.tournament = terms.tournament
    record.max_rounds = terms.max_rounds
    record.time_control.move_time_ms = terms.move_time_ms
    record.time_control.bank_ms = terms.bank_ms
    record.end_time.FromMilliseconds(wall_ms)
    return record.SerializeToString()
