"""The diagonal of the curvature's inverse, estimated block by block. Of one block, it is exact."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from hanamikoji.ratings.bradley_terry import PRIOR_PRECISION
from hanamikoji.ratings.pairs import Floats, Integers, Pairs

# A pair is a seam if it has some ten games, and a seventh of all that is known of each player.
_SEAM_INFORMATION = 2
_SEAM_SHARE = 1 / 7
_MOST_SEAMS = 150
# For each player, on average. It is that of about 1,000 games.
_LIGHT_INFORMATION = 100


def inverse_diagonal(
    pairs: Pairs, diagonal: Floats, information: Floats, block_of: Integers
) -> tuple[Floats, Floats]:
    """Each player's variance, and the sum of its row in its block's inverse.

    The variance has three parts:

    1. Its own: what would be left if everyone outside its block were known.
    2. What the first part of its block's opponents adds, taking them to be independent.
    3. What the drifts of whole blocks add.
    """
    blocks = [np.flatnonzero(block_of == number) for number in range(block_of.max() + 1)]
    between = information * (block_of[pairs.first] != block_of[pairs.second])
    within = pairs.matrix(information - between).copy()
    within.eliminate_zeros()
    inverses = [(block, _invert(diagonal, within, block)) for block in blocks]

    total, row_sums = np.empty(pairs.players), np.empty(pairs.players)
    for block, inverse in inverses:
        total[block], row_sums[block] = inverse.diagonal(), inverse.sum(axis=1)

    squares = pairs.matrix(between**2)
    noise = squares @ total + squares.T @ total
    for block, inverse in inverses:
        total[block] += inverse**2 @ noise[block]

    held_by = diagonal - within.sum(axis=0) - within.sum(axis=1)
    total += _from_drifts(pairs, between, held_by, inverses, block_of)

    # A chain of long matches is too long for one block, and the sum falls short where it is cut.
    for one, other in _seams(pairs, diagonal, between, block_of):
        both = np.union1d(blocks[one], blocks[other])
        together = _invert(diagonal, pairs.matrix(information), both).diagonal()
        total[both] = np.maximum(total[both], together)
    return total, row_sums


def _invert(diagonal: Floats, links: csr_array, players: Integers) -> Floats:
    """The covariance of these players, given in ascending order, if all others were known."""
    curvature = -links[players][:, players].toarray().T
    np.fill_diagonal(curvature, diagonal[players])
    # These read and write only the upper triangle, and take half the time of a general inverse.
    factor, _ = lapack.dpotrf(curvature, overwrite_a=True)
    upper, _ = lapack.dpotri(factor, overwrite_c=True)
    inverse: Floats = upper + upper.T
    np.fill_diagonal(inverse, upper.diagonal())
    return inverse


def _from_drifts(
    pairs: Pairs,
    between: Floats,
    held_by: Floats,
    inverses: list[tuple[Integers, Floats]],
    block_of: Integers,
) -> Floats:
    """Solve the model with one unknown for each block, and see how far that moves each player.

    `held_by` is what holds a player when its whole block moves: the prior, and outside opponents.
    """
    # `drifts` has a column for each block: how far each player moves when that block does. A sharp
    # edge would make a drift seem much less likely than it is, so each player goes half way to
    # where its opponents pull it. `forces` ends up as curvature @ drifts.
    forces = pairs.per_player_and_label(between / 2, block_of)
    # One more column pushes everyone alike, which moves the loose clusters against the rest.
    forces = np.column_stack([forces, np.full(pairs.players, PRIOR_PRECISION)])
    drifts = np.empty_like(forces)
    for number, (block, inverse) in enumerate(inverses):
        drifts[block] = inverse @ forces[block]
        drifts[block, number] += 1 / 2
        forces[block, number] += held_by[block] / 2
    # Single precision halves the time of the largest product, but beside very many games its
    # rounding would hide the prior.
    is_light = between.sum() < _LIGHT_INFORMATION * pairs.players
    precision: type[np.floating] = np.float32 if is_light else np.float64
    links, rough = pairs.matrix(between.astype(precision)), drifts.astype(precision)
    pulls = links @ rough + links.T @ rough
    forces -= pulls
    # With no games between blocks, that last column only repeats the others.
    covariance = np.linalg.pinv(drifts.T @ forces, hermitian=True)

    variances = np.empty(pairs.players)
    for block, inverse in inverses:
        moves = inverse @ pulls[block]
        variances[block] = (moves @ covariance * moves).sum(axis=1)
    return variances


def _seams(
    pairs: Pairs, diagonal: Floats, between: Floats, block_of: Integers
) -> list[tuple[int, int]]:
    """The pairs of blocks that part two players who lean on each other, the worst first."""
    firm = np.flatnonzero(between > _SEAM_INFORMATION)
    ends = np.array([pairs.first[firm], pairs.second[firm]])
    shares = between[firm] / diagonal[ends].max(axis=0)
    seams = np.flatnonzero(shares > _SEAM_SHARE)
    seams = seams[np.argsort(-shares[seams], kind="stable")]
    parted = np.sort(block_of[ends[:, seams]], axis=0).tolist()
    return list(dict.fromkeys(zip(*parted, strict=True)))[:_MOST_SEAMS]
