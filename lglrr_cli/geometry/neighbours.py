"""Exact nearest neighbours by geodesic distance, in tiles of bounded memory.

A float32 screen bounds every pair's distance from below and leaves each basis a shortlist. A basis
is compared with all again only if the bounds leave room for a neighbour beyond its shortlist.
"""

from functools import partial

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.bounds import squared_distance_bounds
from lglrr_cli.geometry.grassmann import as_bases
from lglrr_cli.geometry.overlaps import triangle_tiles
from lglrr_cli.geometry.ranking import Stored, rank
from lglrr_cli.support.tiles import Map, slices

_ROWS_PER_RESCAN = 32


def nearest_neighbours(bases: Floats, count: int, map: Map = map) -> Ints:
    """For each basis the `count` nearest others, nearest first; ties go to the lower index."""
    bases, n = as_bases(bases), len(bases)
    if bases.ndim != 3 or not 0 < count < n:
        raise InputError(
            f"neighbours need bases of shape (n, d, p) and a count from 1 to n - 1, not "
            f"{bases.shape} and {count}"
        )
    stored = Stored.of(bases)
    shortlist, bounds = _screen(stored.coarse, min(4 * count + 100, n - 1), map)
    neighbours, reach = rank(stored, np.arange(n), shortlist, bounds, count, map)
    if shortlist.shape[1] < n - 1 and len(unsure := np.flatnonzero(bounds.max(axis=1) <= reach)):
        neighbours[unsure] = neighbours_of(stored, unsure, count, map)
    return neighbours


def neighbours_of(stored: Stored, rows: Ints, count: int, map: Map = map) -> Ints:
    """As `nearest_neighbours`, for these bases alone."""
    tiles = [rows[part] for part in slices(len(rows), _ROWS_PER_RESCAN)]
    return np.vstack(list(map(partial(_rescan, stored, count), tiles)))


def _screen(vectors: Floats, length: int, map: Map) -> tuple[Ints, Floats]:
    """For each basis the `length` others with the lowest bounds, and those bounds."""
    n, p, _ = vectors.shape
    shortlist, bounds = np.zeros((n, length), dtype=np.intp), np.full((n, length), np.inf)

    def admit(rows: slice, columns: slice, block: Floats) -> None:
        pooled = np.hstack([bounds[rows], block])
        best = np.argpartition(pooled, length - 1)[:, :length]
        listed = np.take_along_axis(shortlist[rows], np.minimum(best, length - 1), axis=1)
        shortlist[rows] = np.where(best < length, listed, best - length + columns.start)
        bounds[rows] = np.take_along_axis(pooled, best, axis=1)

    tiles = triangle_tiles(n, p)
    blocks = map(partial(_bound_tile, vectors), tiles)
    for (rows, columns), block in zip(tiles, blocks, strict=True):
        admit(rows, columns, block)
        if rows != columns:
            admit(columns, rows, block.T)
    return shortlist, bounds


def _bound_tile(vectors: Floats, tile: tuple[slice, slice]) -> Floats:
    rows, columns = tile
    left = vectors[rows].mT
    block = squared_distance_bounds(left, left if rows == columns else vectors[columns].mT)
    if rows == columns:
        np.fill_diagonal(block, np.inf)
    return block


def _rescan(stored: Stored, count: int, rows: Ints) -> Ints:
    vectors, n = stored.coarse, len(stored.coarse)
    own = vectors[rows].mT
    bounds = np.hstack([squared_distance_bounds(own, vectors[part].mT) for part in slices(n, 512)])
    bounds[range(len(rows)), rows] = np.inf
    return rank(stored, rows, np.broadcast_to(np.arange(n), bounds.shape), bounds, count)[0]
