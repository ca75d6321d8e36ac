"""A registered bot, in the director's memory."""

from dataclasses import dataclass, field
from typing import Self

from hanamikoji.arena.messages import Joined
from hanamikoji.store.bots import Bot, Version


@dataclass(slots=True)
class BotConnection:
    host: str
    hello: Joined
    version: Version
    draining: bool
    """Its host is about to stop, so the bot gets no new games there."""
    leaving: bool = False
    """The bot has asked for no new games."""
    told_of_ladder_pace: bool = False


@dataclass(slots=True, eq=False)
class LiveBot:
    stored: Bot
    versions: dict[str, Version] = field(default_factory=dict)
    connection: BotConnection | None = None
    disconnected_at: int | None = None

    def shares_owner_with(self, other: Self) -> bool:
        owner = self.stored.owner.casefold()
        return bool(owner) and owner == other.stored.owner.casefold()
