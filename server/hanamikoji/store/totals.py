"""A bot's results over all seasons, from the counts that are kept beside the games."""

from collections import Counter, defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, func, literal, select

from hanamikoji.store.tables import TALLY_COUNTS, bots, tallies, versions, walkovers


class Totals(NamedTuple):
    totals: Counter[str]
    """Each of TALLY_COUNTS, and `no_shows`, `walkover_wins` and `walkover_losses`."""
    versions: dict[int, Counter[str]]
    """By version id: each of TALLY_COUNTS."""
    opponents: list[tuple[str, int, int, int]]
    """Name, wins, losses and draws, walkovers included; the most met first."""


def totals_of(connection: Connection, bot_id: int, most_opponents: int) -> Totals:
    mine = tallies.c.version_id.in_(select(versions.c.id).where(versions.c.bot_id == bot_id))
    sums = [func.sum(tallies.c[name]) for name in TALLY_COUNTS]
    by_version, totals = defaultdict[int, Counter[str]](Counter), Counter[str]()
    query = select(tallies.c.version_id, *sums).where(mine).group_by(tallies.c.version_id)
    for version_id, *counts in connection.execute(query):
        by_version[version_id].update(dict(zip(TALLY_COUNTS, map(int, counts), strict=True)))
        totals.update(by_version[version_id])
    totals["no_shows"] = connection.execute(
        select(bots.c.no_shows).filter_by(id=bot_id)
    ).scalar_one()

    unplayed = select(walkovers.c.opponent_id, walkovers.c.wins, walkovers.c.losses, literal(0))
    unplayed = unplayed.where(walkovers.c.bot_id == bot_id)
    for _, won, lost, _ in connection.execute(unplayed):
        totals.update(walkover_wins=won, walkover_losses=lost)
    played = (
        select(versions.c.bot_id, tallies.c.wins, tallies.c.losses, tallies.c.draws)
        .join_from(tallies, versions, versions.c.id == tallies.c.opponent_version_id)
        .where(mine)
    )
    met = played.union_all(unplayed).subquery()
    wins, losses, draws = (func.sum(met.c[name]) for name in ("wins", "losses", "draws"))
    opponents = connection.execute(
        select(bots.c.name, wins, losses, draws)
        .join_from(met, bots, bots.c.id == met.c.bot_id)
        .group_by(bots.c.name)
        .having(wins + losses + draws > 0)
        .order_by((wins + losses + draws).desc(), bots.c.name)
        .limit(most_opponents)
    )
    listed = [(name, int(won), int(lost), int(drawn)) for name, won, lost, drawn in opponents]
    return Totals(totals, by_version, listed)
