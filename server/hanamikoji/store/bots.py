"""Bots and their versions."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, func, insert, select, update

from hanamikoji.store.tables import TALLY_COUNTS, bots, invitations, tallies, versions


class Bot(NamedTuple):
    id: int
    name: str
    name_key: str
    token_hash: str
    request_hash: str
    label: str
    owner: str
    version: str
    banned: bool
    created_at: int


class Version(NamedTuple):
    id: int
    bot_id: int
    label: str
    created_at: int


class Totals(NamedTuple):
    """A bot's results over all its versions."""

    totals: dict[str, int]
    """Each of TALLY_COUNTS, and `no_shows`."""
    opponents: list[tuple[str, int, int, int]]
    """Name, wins, losses and draws; the most played first."""


_BOTS = select(*(bots.c[name] for name in Bot._fields)).order_by(bots.c.id)


def add(connection: Connection, bot: Bot, invitation_id: int | None) -> Bot:
    """The bot's `id` is ignored: it comes back with its own."""
    values = bot._asdict()
    del values["id"]
    bot_id = _insert(connection, bots, values)
    if invitation_id is not None:
        used = update(invitations).where(invitations.c.id == invitation_id)
        connection.execute(used.values(bot_id=bot_id))
    return bot._replace(id=bot_id)


def save(connection: Connection, bot: Bot) -> Bot:
    connection.execute(update(bots).where(bots.c.id == bot.id), bot._asdict())
    return bot


def add_version(connection: Connection, bot: Bot, now: int) -> Version:
    """Adds the version with the label `bot.version`."""
    values = {"bot_id": bot.id, "label": bot.version, "created_at": now}
    return Version(_insert(connection, versions, values), bot.id, bot.version, now)


def everyone(connection: Connection) -> tuple[list[Bot], list[Version]]:
    return (
        [Bot(*row) for row in connection.execute(_BOTS)],
        [Version(*row) for row in connection.execute(select(versions).order_by(versions.c.id))],
    )


def by_token(connection: Connection, token_hash: str) -> Bot | None:
    row = connection.execute(_BOTS.where(bots.c.token_hash == token_hash)).first()
    return Bot._make(row) if row else None


def by_name(connection: Connection, name_key: str) -> Bot | None:
    row = connection.execute(_BOTS.where(bots.c.name_key == name_key)).first()
    return Bot._make(row) if row else None


def page(connection: Connection, after: int | None, size: int) -> list[tuple[int, Bot]]:
    rows = connection.execute(_BOTS.where(bots.c.id > (after or 0)).limit(size))
    return [(row.id, Bot(*row)) for row in rows]


def totals_of(connection: Connection, bot_id: int, most_opponents: int) -> Totals:
    mine = tallies.c.version_id.in_(select(versions.c.id).where(versions.c.bot_id == bot_id))
    sums = [func.coalesce(func.sum(tallies.c[name]), 0) for name in TALLY_COUNTS]
    summed = connection.execute(select(*sums).where(mine)).one()
    totals = dict(zip(TALLY_COUNTS, map(int, summed), strict=True))
    no_shows = select(bots.c.no_shows).where(bots.c.id == bot_id)
    totals["no_shows"] = connection.execute(no_shows).scalar_one()
    wins, losses, draws = sums[:3]
    opponents = connection.execute(
        select(bots.c.name, wins, losses, draws)
        .join_from(tallies, versions, versions.c.id == tallies.c.opponent_version_id)
        .join(bots)
        .where(mine)
        .group_by(bots.c.name)
        .having(wins + losses + draws > 0)
        .order_by((wins + losses + draws).desc(), bots.c.name)
        .limit(most_opponents)
    )
    return Totals(totals, [(name, int(w), int(lost), int(d)) for name, w, lost, d in opponents])


def _insert(connection: Connection, table: Table, values: dict[str, Any]) -> int:
    """Gives the new id, without RETURNING, which needs SQLite 3.35."""
    key = connection.execute(insert(table), values).inserted_primary_key
    assert key is not None
    return int(key.id)
