"""A registered bot, in the director's memory."""

from dataclasses import dataclass, field
from typing import Self

from hanamikoji.arena.messages import Joined
from hanamikoji.store.bots import Bot, Version


@dataclass(slots=True)
class BotConnection:
    host: str
    hello: Joined
    draining: bool
    """Its host is about to stop, so the bot gets no new games there."""
    is_stored: bool
    """The version in its Hello is in the database. Until then the bot gets no new game."""
    leaving: bool = False
    """The bot has asked for no new games."""
    told_of_ladder_pace: bool = False


@dataclass(slots=True, eq=False)
class LiveBot:
    stored: Bot
    versions: dict[str, Version] = field(default_factory=dict)
    connection: BotConnection | None = None
    disconnected_at: int = 0
    past_absences_ms: int = 0

    @property
    def connected_version(self) -> Version:
        assert self.connection
        return self.versions[self.connection.hello.version]

    def time_away_ms(self, now: int) -> int:
        """A count that runs only while the bot is not connected."""
        return self.past_absences_ms + (0 if self.connection else now - self.disconnected_at)

    def shares_owner_with(self, other: Self) -> bool:
        owner = self.stored.owner.casefold()
        return bool(owner) and owner == other.stored.owner.casefold()
