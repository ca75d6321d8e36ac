"""What a match is, and what can happen in one."""

from hashlib import sha256
from typing import NamedTuple

from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli.runner.spec import BotSpec
from hanamikoji_cli.runner.tables.game import Conditions
from hanamikoji_client.errors import BotError

TOURNAMENT = "match"


class MatchSettings(NamedTuple):
    """Games are numbered from 0, and the first bot has seat 0 in the even ones."""

    bots: tuple[BotSpec, BotSpec]
    games: int
    games_at_once: int
    conditions: Conditions
    seed: str
    paired: bool
    recover: bool
    load_seconds: float | None

    def seed_of_game(self, number: int) -> bytes:
        deal = number // 2 if self.paired else number
        return sha256(f"{self.seed}/{deal}".encode(errors="backslashreplace")).digest()


class Fault(NamedTuple):
    """A bot has crashed or hung. Unless the match recovers, that ends it."""

    bot: str
    error: BotError


MatchEvent = Game | Fault
