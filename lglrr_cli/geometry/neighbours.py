"""Exact nearest neighbours by geodesic distance, in tiles of bounded memory.

A float32 screen bounds every pair's distance from below and leaves each basis a shortlist. Only
pairs whose bound does not rule them out are then measured, in float64.
"""

from functools import partial

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.bounds import squared_distance_bounds
from lglrr_cli.geometry.grassmann import as_bases, distance
from lglrr_cli.geometry.overlaps import triangle_tiles
from lglrr_cli.tiles import Map, slices

_PAIRS_PER_TILE = 1024
_PAIRS_IN_CACHE = 16
_ROWS_PER_RESCAN = 32


def nearest_neighbours(bases: Floats, count: int, map: Map = map) -> Ints:
    """For each basis the `count` nearest others, nearest first; ties go to the lower index."""
    bases, n = as_bases(bases), len(bases)
    if bases.ndim != 3 or not 0 < count < n:
        raise InputError(
            f"neighbours need bases of shape (n, d, p) and a count from 1 to n - 1, not "
            f"{bases.shape} and {count}"
        )
    vectors = np.ascontiguousarray(bases.mT, dtype=np.float64)
    shortlist, bounds = _screen(vectors, min(4 * count + 100, n - 1), map)
    squared = np.full(shortlist.shape, np.inf)

    def measure(wanted: Array) -> Floats:
        """Measure these entries of the shortlist; give each row's `count`-th distance so far."""
        rows, places = np.nonzero(wanted & np.isinf(squared))
        squared[rows, places] = _measure_once(vectors, rows, shortlist[rows, places], map)
        return np.partition(squared, count - 1)[:, count - 1 : count]

    reach = measure(bounds <= bounds[:, count - 1 : count])
    reach = measure(bounds <= reach)
    neighbours = np.take_along_axis(shortlist, np.lexsort((shortlist, squared))[:, :count], axis=1)

    if shortlist.shape[1] < n - 1:
        unsure = np.flatnonzero(bounds[:, -1] <= reach[:, 0])
        tiles = [unsure[part] for part in slices(len(unsure), _ROWS_PER_RESCAN)]
        found = map(partial(_rescan, vectors, reach, count), tiles)
        for rows, nearest in zip(tiles, found, strict=True):
            neighbours[rows] = nearest
    return neighbours


def _screen(vectors: Floats, length: int, map: Map) -> tuple[Ints, Floats]:
    """For each basis the `length` others with the lowest bounds, in order, and those bounds."""
    n, p, _ = vectors.shape
    shortlist, bounds = np.zeros((n, length), dtype=np.intp), np.full((n, length), np.inf)

    def admit(rows: slice, columns: slice, block: Floats) -> None:
        pooled = np.hstack([bounds[rows], block])
        best = np.argpartition(pooled, length - 1)[:, :length]
        listed = np.take_along_axis(shortlist[rows], np.minimum(best, length - 1), axis=1)
        shortlist[rows] = np.where(best < length, listed, best - length + columns.start)
        bounds[rows] = np.take_along_axis(pooled, best, axis=1)

    tiles = triangle_tiles(n, p)
    blocks = map(partial(_bound_tile, vectors.astype(np.float32)), tiles)
    for (rows, columns), block in zip(tiles, blocks, strict=True):
        admit(rows, columns, block)
        if rows != columns:
            admit(columns, rows, block.T)
    order = np.argsort(bounds)
    return np.take_along_axis(shortlist, order, 1), np.take_along_axis(bounds, order, 1)


def _bound_tile(vectors: Floats, tile: tuple[slice, slice]) -> Floats:
    rows, columns = tile
    block = squared_distance_bounds(vectors[rows].mT, vectors[columns].mT)
    if rows == columns:
        np.fill_diagonal(block, np.inf)
    return block


def _measure_once(vectors: Floats, rows: Ints, columns: Ints, map: Map) -> Floats:
    """Squared distances of these pairs, with a pair that occurs both ways measured once."""
    n = len(vectors)
    codes = np.minimum(rows, columns) * n + np.maximum(rows, columns)
    distinct, inverse = np.unique(codes, return_inverse=True)
    tiles = [np.divmod(distinct[part], n) for part in slices(len(distinct), _PAIRS_PER_TILE)]
    return np.concatenate([[], *map(partial(_squared_distances, vectors), tiles)])[inverse]


def _squared_distances(vectors: Floats, pairs: tuple[Ints, Ints]) -> Floats:
    """Squared distances of pairs that are grouped by their first member."""
    first, second = pairs
    p = vectors.shape[1]
    products = np.empty((len(first), p, p))
    starts = np.union1d(np.flatnonzero(np.diff(first)) + 1, range(0, len(first), _PAIRS_IN_CACHE))
    for start, stop in zip(starts, [*starts[1:], len(first)], strict=True):
        np.matmul(vectors[second[start:stop]], vectors[first[start]].T, out=products[start:stop])
    cosines = np.sqrt(np.linalg.eigvalsh(products @ products.mT).clip(0, 1))
    squared = np.square(np.arccos(cosines)).sum(axis=1)
    for k in np.flatnonzero(squared < 1e-9):  # Cosines cannot rank pairs this close.
        squared[k] = distance(vectors[first[k]].T, vectors[second[k]].T) ** 2
    return squared


def _rescan(vectors: Floats, reach: Floats, count: int, rows: Ints) -> Ints:
    """The neighbours of bases whose shortlist was too short to be sure of them."""
    own = vectors[rows].mT
    strips = slices(len(vectors), 512)
    bounds = np.hstack([squared_distance_bounds(own, vectors[strip].mT) for strip in strips])
    bounds[range(len(rows)), rows] = np.inf
    neighbours = []
    for row, row_bounds in zip(rows, bounds, strict=True):
        near = np.flatnonzero(row_bounds <= reach[row])
        squared = _measure_once(vectors, np.full(len(near), row), near, map)
        neighbours.append(near[np.argsort(squared, kind="stable")[:count]])
    return np.array(neighbours)
