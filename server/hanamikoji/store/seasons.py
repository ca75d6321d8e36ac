"""Seasons, and the ratings that versions have had in them."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, literal, select

from hanamikoji.ratings.rating import Rating
from hanamikoji.ratings.tallies import Tallies
from hanamikoji.settings import DAY_MS
from hanamikoji.store.statements import insert_row, upsert
from hanamikoji.store.tables import bots, final_versions, past_ratings, seasons, tallies, versions


class Season(NamedTuple):
    id: int
    name: str
    name_key: str
    started_at: int


class PastRating(NamedTuple):
    time: int
    season: str
    version: str
    rating: Rating


def start(connection: Connection, ending_id: int, new: Season) -> Season:
    """Ignores `new.id`, and returns the season with its new id."""
    current = select(literal(ending_id), versions.c.id).join_from(versions, bots)
    current = current.where(versions.c.label == bots.c.version)
    connection.execute(insert(final_versions).from_select(["season_id", "version_id"], current))
    return new._replace(id=insert_row(connection, seasons, new._asdict()))


def final_version_ids(connection: Connection, season_id: int) -> dict[int, int]:
    """By bot id."""
    query = select(versions.c.bot_id, versions.c.id).join(final_versions)
    rows = connection.execute(query.where(final_versions.c.season_id == season_id))
    return {row.bot_id: row.id for row in rows}


def page(connection: Connection, after: int | None, size: int | None) -> list[tuple[int, Season]]:
    query = select(seasons).where(seasons.c.id > (after or 0)).order_by(seasons.c.id).limit(size)
    return [(row.id, Season(*row)) for row in connection.execute(query)]


def rated_tallies(connection: Connection, season_id: int) -> Tallies:
    pair, found = (tallies.c.version_id, tallies.c.opponent_version_id), Tallies()
    query = select(*pair, tallies.c.wins, tallies.c.losses, tallies.c.draws)
    # Each game is there twice, once for each side.
    wanted = tallies.c.season_id == season_id, tallies.c.rated, pair[0] < pair[1]
    for row in connection.execute(query.where(*wanted)):
        found.add(*row)
    return found


def save_ratings(
    connection: Connection, season_id: int, now: int, by_version: Mapping[int, Rating]
) -> None:
    when = {"season_id": season_id, "day": now // DAY_MS, "time": now}
    connection.execute(
        upsert(connection.dialect.name, past_ratings, adding=False),
        [{"version_id": id, **when, **rating._asdict()} for id, rating in by_version.items()],
    )


def unsaved_version_ids(connection: Connection, season_id: int) -> list[int]:
    """The versions whose latest saved rating is not from all their games of the season."""
    played, saved = (t.c.wins + t.c.losses + t.c.draws for t in (tallies, past_ratings))
    latest = (
        select(saved)
        .where(past_ratings.c.version_id == tallies.c.version_id)
        .where(past_ratings.c.season_id == season_id)
        .order_by(past_ratings.c.day.desc())
        .limit(1)
    )
    query = (
        select(tallies.c.version_id)
        .where(tallies.c.season_id == season_id, tallies.c.rated)
        .group_by(tallies.c.version_id)
        .having(func.sum(played) != func.coalesce(latest.scalar_subquery(), 0))
    )
    return list(connection.scalars(query))


def ratings_of(connection: Connection, bot_id: int, most: int) -> list[PastRating]:
    """The bot's latest ratings, oldest first. They are stored once, and never computed again."""
    figures = [past_ratings.c[name] for name in Rating._fields]
    rows = connection.execute(
        select(past_ratings.c.time, seasons.c.name, versions.c.label, *figures)
        .join_from(past_ratings, seasons)
        .join(versions)
        .where(versions.c.bot_id == bot_id)
        .order_by(past_ratings.c.time.desc(), seasons.c.id.desc(), versions.c.id.desc())
        .limit(most)
    ).all()
    return [PastRating(row[0], row[1], row[2], Rating._make(row[3:])) for row in reversed(rows)]
