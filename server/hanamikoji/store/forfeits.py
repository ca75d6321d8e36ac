"""The games that a bot has lost by forfeit. An index holds just those, so no other is read."""

from sqlalchemy import Connection, select

from hanamikoji.store.tables import forfeited_by, games


def latest_of(connection: Connection, bot_id: int, most: int) -> list[bytes]:
    """Their records, newest first, without void games."""
    found: list[tuple[int, bytes]] = []
    for seat in (0, 1):
        query = select(games.c.sequence, games.c.record)
        query = query.where(games.c[f"bot_{seat}"] == bot_id, forfeited_by(seat))
        rows = connection.execute(query.order_by(games.c.sequence.desc()).limit(most))
        found += [(row.sequence, row.record) for row in rows]
    return [record for _, record in sorted(found, reverse=True)[:most]]
