"""Exact nearest neighbours by geodesic distance, in tiles of bounded memory.

A float32 screen bounds every pair's distance from below and leaves each basis a shortlist. A basis
is compared with all again only if the bounds leave room for a neighbour beyond its shortlist.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.bounds import squared_distance_bounds
from lglrr_cli.geometry.grassmann import as_bases, distance
from lglrr_cli.geometry.overlaps import overlaps_with, triangle_tiles
from lglrr_cli.support.tiles import Map, slices

_ROWS_PER_RESCAN = 32
_PAIRS_PER_TILE = 1024
_PAIRS_IN_CACHE = 16


class Stored(NamedTuple):
    """Bases as `(n, p, d)`: as they were given, and in float32, which may be the same array."""

    fine: Floats
    coarse: Floats

    @classmethod
    def of(cls, bases: Floats) -> Self:
        fine = np.ascontiguousarray(bases.mT)
        return cls(fine, fine.astype(np.float32, copy=False))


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


def rank(
    stored: Stored, rows: Ints, candidates: Ints, bounds: Floats, count: int, map: Map = map
) -> tuple[Ints, Floats]:
    """The `count` nearest of each row's candidates, and a squared distance that holds them.

    `bounds` lie below the candidates' squared distances. Only candidates that their bound does not
    rule out are measured: in float32, and again in float64 where two distances lie too close
    together for float32 to order them. Ties go to the lower index.
    """
    _, p, d = stored.fine.shape
    # Rounding in a sum of d terms grows as its root, and angles change at most pi times as fast.
    error = np.pi * p**1.5 * (np.sqrt(d) + p) * np.finfo(np.float32).eps / 2
    squared = np.full(candidates.shape, np.inf)
    coarse, fine = partial(_coarse_squares, stored.coarse), partial(_fine_squares, stored.fine)

    def measure(wanted: Array, work: partial[Floats]) -> None:
        own, places = np.nonzero(wanted)
        squared[wanted] = _once_a_pair(work, rows[own], candidates[own, places], map)

    def kth(values: Floats) -> Floats:
        return np.partition(values, count - 1)[:, count - 1 : count]

    measure(bounds <= kth(bounds), coarse)
    measure((bounds <= kth(squared) + error) & np.isinf(squared), coarse)
    reach = kth(squared) + 2 * error
    measure(_near_ties(np.where(squared <= reach, squared, np.nan), 2 * error), fine)
    order = np.lexsort((candidates, squared))[:, :count]
    return np.take_along_axis(candidates, order, axis=1), reach[:, 0]


def _near_ties(values: Floats, width: float) -> Array:
    """Which entries have another of their row within `width`."""
    order = np.argsort(values)
    is_close = np.diff(np.take_along_axis(values, order, 1), prepend=np.nan, append=np.nan) <= width
    ties = np.empty(values.shape, dtype=bool)
    np.put_along_axis(ties, order, is_close[:, 1:] | is_close[:, :-1], axis=1)
    return ties


def _once_a_pair(work: partial[Floats], first: Ints, second: Ints, map: Map) -> Floats:
    """`work` on these pairs, with a pair that occurs both ways taken once, as it comes first."""
    if not len(first):
        return np.empty(0)
    codes = np.minimum(first, second) << 32 | np.maximum(first, second)
    _, earliest, inverse = np.unique(codes, return_index=True, return_inverse=True)
    kept = np.sort(earliest)
    tiles = [(first[kept[part]], second[kept[part]]) for part in slices(len(kept), _PAIRS_PER_TILE)]
    values = np.empty(len(first))
    values[kept] = np.concatenate(list(map(work, tiles)))
    return values[earliest[inverse]]


def _coarse_squares(vectors: Floats, pairs: tuple[Ints, Ints]) -> Floats:
    """Squared distances of pairs that are grouped by their first member."""
    first, second = pairs
    starts = np.flatnonzero(np.diff(first, prepend=-1))
    groups = zip(first[starts], np.split(second, starts[1:]), strict=True)
    products = [overlaps_with(vectors[i], vectors, others) for i, others in groups]
    return _from_overlaps(np.concatenate(products, dtype=np.float64))


def _fine_squares(vectors: Floats, pairs: tuple[Ints, Ints]) -> Floats:
    """Squared distances, each the same to the last bit whichever way its pair is asked for."""
    ends, parts = np.sort(pairs, axis=0), []
    for part in slices(ends.shape[1], _PAIRS_IN_CACHE):
        low, high = vectors[ends[:, part]].astype(np.float64, copy=False)
        squared = _from_overlaps(low @ high.mT)
        # Cosines cannot rank pairs this close.
        if (close := squared < max(1e-9, 100 * np.finfo(vectors.dtype).eps)).any():
            squared[close] = distance(low[close].mT, high[close].mT) ** 2
        parts.append(squared)
    return np.concatenate(parts)


def _from_overlaps(products: Floats) -> Floats:
    cosines = np.sqrt(np.linalg.eigvalsh(products @ products.mT).clip(0, 1))
    return np.square(np.arccos(cosines)).sum(axis=1)
