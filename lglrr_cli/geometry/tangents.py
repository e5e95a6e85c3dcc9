"""Gram matrices of each basis's neighbours in its tangent space, without the tangent vectors.

With `M_jk = U_j^T U_k` and `A_j` the Log factor of neighbour j at i,

    <Log_i(j), Log_i(k)> = <U_j A_j, U_k A_k> - <M_ij A_j, M_ik A_k>.

The first term equals `<A_j, M_jk A_k>`, which is far cheaper where many rows share their
neighbours, and with them the `M_jk`.
"""

from functools import partial

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.geometry.graphs import compact_groups, neighbour_graph
from lglrr_cli.geometry.grassmann import log_factor
from lglrr_cli.geometry.overlaps import overlaps
from lglrr_cli.tiles import Map, slices

_ROWS_PER_TILE = 96
_MOST_SHARED_VECTORS = 3000  # Their overlaps take 150 MB.
_NUMBERS_IN_CACHE = 50_000


def tangent_grams(bases: Floats, neighbours: Ints, map: Map = map) -> Floats:
    """`B[i, j, k] = <Log_i(neighbours[i, j]), Log_i(neighbours[i, k])>`, shape `(n, C, C)`."""
    n, count = neighbours.shape
    grams = np.empty((n, count, count))
    groups = compact_groups(neighbour_graph(neighbours), np.arange(n), _ROWS_PER_TILE)
    work = partial(_tile_grams, np.ascontiguousarray(bases.mT))
    tiles = [(rows, neighbours[rows]) for rows in groups]
    for rows, part in zip(groups, map(work, tiles), strict=True):
        grams[rows] = part
    return grams


def _tile_grams(vectors: Floats, tile: tuple[Ints, Ints]) -> Floats:
    rows, neighbours = tile
    p, count = vectors.shape[1], neighbours.shape[1]
    members = np.union1d(rows, neighbours)
    # Both sides count multiplications; the direct form's thin products run at half the speed.
    sharing_pays = len(members) ** 2 * p < 2 * len(rows) * count * (count + 4 * p)
    if sharing_pays and len(members) * p <= _MOST_SHARED_VECTORS:
        local = np.searchsorted(members, rows), np.searchsorted(members, neighbours)
        return _from_shared_overlaps(vectors[members].mT, *local)
    return np.array([_direct(vectors[i], vectors[near]) for i, near in zip(*tile, strict=True)])


def _direct(own: Floats, near: Floats) -> Floats:
    count, p, d = near.shape
    products = (near.reshape(-1, d) @ own.T).reshape(count, p, p).mT
    factors = log_factor(products)
    return _gram(factors.mT @ near) - _gram(products @ factors)


def _from_shared_overlaps(bases: Floats, rows: Ints, neighbours: Ints) -> Floats:
    n, _, p = bases.shape
    count = neighbours.shape[1]
    blocks = overlaps(bases, bases).reshape(n * n, p, p)
    pairs, reverse_pairs = rows[:, None] * n + neighbours, neighbours * n + rows[:, None]
    distinct, inverse = np.unique(np.minimum(pairs, reverse_pairs), return_inverse=True)
    factors = log_factor(blocks[distinct])[inverse]
    flipped = reverse_pairs < pairs
    factors[flipped] = factors[flipped].mT

    grams = np.zeros((len(rows), count, count))
    bands = slices(count, 2 * _NUMBERS_IN_CACHE // (count * p * p))
    for gram, near, factor in zip(grams, neighbours, factors, strict=True):
        for band in bands:  # Only as far as the diagonal: the matrix is symmetric.
            stop = band.stop
            columns = blocks.take(near[:stop] * n + near[band, None], axis=0)
            turned = columns.reshape(-1, stop * p, p) @ factor[band]
            gram[band, :stop] = np.vecdot(
                turned.reshape(-1, stop, p * p), factor[:stop].reshape(stop, -1)
            )
    return np.tril(grams) + np.tril(grams, -1).mT - _gram(blocks[pairs] @ factors)


def _gram(matrices: Floats) -> Floats:
    flat = matrices.reshape(*matrices.shape[:-2], -1)
    return flat @ flat.mT
