"""From tallies to the ladder: each group of players linked by games is rated on its own."""

import numpy as np
import rustworkx

from hanamikoji.ratings.bradley_terry import Integers, Results, solve
from hanamikoji.ratings.rating import PROVISIONAL_MARGIN, Rating
from hanamikoji.ratings.scale import DEVIATIONS_95, ELO_PER_LOGIT, POOL_MEAN
from hanamikoji.ratings.tallies import Tallies

# Rounding hides the last bits, which depend on the order of the sums and would split true ties.
_DECIMALS = 3


def fit(tallies: Tallies, pinned: tuple[int, float] | None = None) -> dict[int, Rating]:
    """Rate every player that has a game.

    `pinned` fixes one player's rating, and the intervals in its group are then measured from that
    player. Any other group has a mean of 1500, and its intervals are measured from that mean.
    """
    table = np.array(
        [tallies.firsts, tallies.seconds, tallies.first_wins, tallies.second_wins, tallies.draws],
        dtype=np.int64,
    )
    # A pair whose games were all voided links nobody.
    table = table[:, table[2:].sum(axis=0) > 0]
    if not table.size:
        return {}
    groups = [_rate_group(pairs, pinned) for pairs in _linked_groups(table)]
    groups.sort(key=_prominence, reverse=True)
    return {
        player: rating._replace(group=number)
        for number, group in enumerate(groups)
        for player, rating in group.items()
    }


def _number_players(table: Integers) -> tuple[list[int], Integers, Integers]:
    """The players of a table, and its first two columns as indexes into them."""
    players = np.unique(table[:2])
    return players.tolist(), np.searchsorted(players, table[0]), np.searchsorted(players, table[1])


def _linked_groups(table: Integers) -> list[Integers]:
    players, first, second = _number_players(table)
    graph = rustworkx.PyGraph[None, None]()
    graph.extend_from_edge_list(list(zip(first.tolist(), second.tolist(), strict=True)))
    # A group is labelled by its lowest player, so that the order of the results cannot matter.
    labels = np.empty(len(players), dtype=np.int64)
    for members in rustworkx.connected_components(graph):
        labels[list(members)] = min(members)
    order = np.argsort(labels[first], kind="stable")
    boundaries = np.flatnonzero(np.diff(labels[first][order])) + 1
    return np.split(table[:, order], boundaries, axis=1)


def _rate_group(table: Integers, pinned: tuple[int, float] | None) -> dict[int, Rating]:
    players, first, second = _number_players(table)
    first_wins, second_wins, draws = table[2:].astype(np.float64)
    games = first_wins + second_wins + draws
    results = Results(len(players), first, second, first_wins + draws / 2, games)
    posterior = solve(results)

    elo = posterior.strengths * ELO_PER_LOGIT
    if pinned is not None and pinned[0] in players:
        anchor = players.index(pinned[0])
        elo = elo - elo[anchor] + pinned[1]
        variances = posterior.variances_from(anchor)
    else:
        elo = elo + POOL_MEAN
        variances = posterior.variances_from_mean()
    margins = DEVIATIONS_95 * ELO_PER_LOGIT * np.sqrt(np.maximum(variances, 0))

    wins = results.per_player(first_wins, second_wins)
    losses = results.per_player(second_wins, first_wins)
    records = np.column_stack([wins, losses, results.per_player(draws, draws)]).astype(np.int64)

    lines = zip(players, elo.tolist(), margins.tolist(), records.tolist(), strict=True)
    return {player: _rating(centre, margin, *record) for player, centre, margin, record in lines}


def _rating(elo: float, margin: float, wins: int, losses: int, draws: int) -> Rating:
    rating, low, high = (round(value, _DECIMALS) for value in (elo, elo - margin, elo + margin))
    return Rating(rating, low, high, wins, losses, draws, margin > PROVISIONAL_MARGIN, group=0)


def _prominence(group: dict[int, Rating]) -> tuple[int, int, list[Rating]]:
    """Orders groups by players, then games, then results: never by how players are numbered."""
    return len(group), sum(rating.games for rating in group.values()), sorted(group.values())
