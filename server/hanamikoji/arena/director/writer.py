"""The director's only way to write."""

import asyncio
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import structlog
from sqlalchemy import Connection

from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.store import audit, lease
from hanamikoji.store.database import Database, StoreError

P = ParamSpec("P")
T = TypeVar("T")

_STUCK_MS = 750

log = structlog.get_logger()


class Writer:
    """Every change is made in three steps under `lock`: check, write, then change memory.

    So memory never runs ahead of the database, and no two changes can cross.
    """

    def __init__(
        self, database: Database, clock: FairClock, epoch: int, on_superseded: Callable[[], None]
    ) -> None:
        self.database = database
        self.lock = asyncio.Lock()
        self.failing = False
        self.failures = 0
        self._clock = clock
        self._epoch = epoch
        self._on_superseded = on_superseded
        self._writes_made = 0
        self._writing_since: int | None = None
        self._audit_entry: audit.AuditEntry | None = None

    @property
    def is_stuck(self) -> bool:
        since = self._writing_since
        return since is not None and self._clock.real() - since > _STUCK_MS

    def audit_next_write(self, action: str, details: str) -> None:
        """The entry goes into the same transaction, so no admin action is made unrecorded."""
        self._audit_entry = audit.AuditEntry(self._clock.wall(), action, details)

    async def confirm(self) -> None:
        """Writes nothing, but fails as a write would: if the database is away, or if memory is out
        of date because of another director or of a write that only seemed to fail."""
        await self.write(lambda _connection: None)

    async def write(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        assert self.lock.locked()
        entry, self._audit_entry = self._audit_entry, None

        def fenced(connection: Connection) -> T:
            lease.fence(connection, self._epoch, self._writes_made)
            if entry:
                audit.add(connection, entry)
            return query(connection, *args, **kwargs)

        self._writing_since = self._clock.real()
        try:
            written = await self.database.write(fenced)
        except lease.SupersededError:
            self._on_superseded()
            raise StoreError("this node no longer directs the arena") from None
        except StoreError as error:
            if not self.failing:
                log.error("cannot write to the database: results are held back", cause=str(error))
            self.failing = True
            self.failures += 1
            raise
        finally:
            self._writing_since = None
        self._writes_made += 1
        if self.failing:
            self.failing = False
            log.warning("the database can be written again")
        if entry:
            log.info("admin action", action=entry.action, details=entry.details)
        return written
