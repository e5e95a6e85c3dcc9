"""Each basis's candidates in the order of their geodesic distances.

Only candidates that their lower bound does not rule out are measured. That is done in float32,
and again in float64 where two distances lie too close together for float32 to order them.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.geometry.grassmann import distance
from lglrr_cli.geometry.overlaps import overlaps_with
from lglrr_cli.support.tiles import Map, slices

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


def rank(
    stored: Stored, rows: Ints, candidates: Ints, bounds: Floats, count: int, map: Map = map
) -> tuple[Ints, Floats]:
    """The `count` nearest of each row's candidates, and a squared distance that holds them.

    `bounds` lie below the candidates' squared distances. Ties go to the lower index.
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
