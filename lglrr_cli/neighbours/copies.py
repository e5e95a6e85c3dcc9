"""Near copies: small groups of points that lie far closer together than points otherwise do."""

from math import isqrt

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.neighbours.graphs import component_numbers, on_neighbours
from lglrr_cli.neighbours.search import NeighbourSearch
from lglrr_cli.support.tiles import slices

# Checked with labels on synthetic bursts, and on 21 real sets, of which at most 1% is merged.
# Copies are this many times closer than the next point, and than the usual spacing.
_GAP = 2.5
# And they differ by at most this share of their length.
_MOST_CHANGE = 0.25
_LARGEST_GROUP = 50
# They are also this many times more frequent than such gaps are among random points.
_ABOVE_CHANCE = 1.5
_PROBES = 400
# Where the probes are not all points, a search of all pays only if this share of them has copies.
_LEAST_SHARE = 0.02


def equal_but_for_rounding(points: Floats) -> Ints:
    """As `copy_groups`, for any number of points that float32's rounding would explain."""
    order = np.argsort(points @ np.random.default_rng(0).normal(size=points.shape[1]))
    ordered = points[order]
    usual = np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1))
    reach = 1e-5 * np.minimum(np.linalg.norm(ordered[1:], axis=1), usual)
    is_close = np.linalg.norm(np.diff(ordered, axis=0), axis=1) < reach
    groups = np.empty(len(points), int)
    groups[order] = np.r_[0, np.cumsum(~is_close)]
    first = np.unique(groups, return_index=True)[1]
    return first.argsort().argsort()[groups]


def copy_groups(points: Floats) -> Ints:
    """A group's number for each point, counted as they first appear. Most groups are one point.

    A group holds at most `sqrt(n)` points. Time and memory are linear.
    """
    n = len(points)
    largest, alone = min(isqrt(n), _LARGEST_GROUP), np.arange(n)
    if largest < 3:
        return alone
    lengths, centred = np.linalg.norm(points, axis=1), points - points.mean(axis=0)
    probes = alone[:: 1 + n // _PROBES] if n > 5 * _PROBES else alone
    search = NeighbourSearch(centred, "distance", search="exact")
    neighbours = search.query(centred[probes], largest + 1).indices
    distances = _distances(centred, probes, neighbours)
    counts = _count_copies(distances, lengths[probes])
    least = _LEAST_SHARE if len(probes) < n else 0
    if np.mean(counts > 0) <= max(least, _ABOVE_CHANCE * _chance_share(distances, counts)):
        return alone
    if len(probes) < n:
        others = NeighbourSearch(centred, "distance").among_themselves(largest).indices
        neighbours = np.column_stack([alone, others])
        distances = _distances(centred, alone, neighbours)
        counts = _count_copies(distances, lengths)
    # Two groups that lie side by side leave no gap, but they are as tight as the others.
    widths = distances[counts > 0, counts[counts > 0] - 1]
    reach = np.minimum(np.quantile(widths, 0.9) if len(widths) else 0, _MOST_CHANGE * lengths)
    within = (distances <= reach[:, None]).sum(axis=1)
    groups = _linked(neighbours, np.maximum(counts, within))
    too_large = np.bincount(groups)[groups] > largest
    return _linked(neighbours, np.where(too_large, counts, np.maximum(counts, within)))


def _distances(points: Floats, rows: Ints, neighbours: Ints) -> Floats:
    """From these rows to their `neighbours`, rising, without the first, which is the row itself."""
    distances = np.empty(neighbours.shape)
    for tile in slices(len(rows), 128):
        offsets = points[neighbours[tile]] - points[rows[tile], None]
        distances[tile] = np.sort(np.sqrt(np.vecdot(offsets, offsets)))
    return distances[:, 1:].clip(1e-6 * np.abs(points).max() + np.finfo(float).tiny)


def _count_copies(distances: Floats, lengths: Floats) -> Ints:
    """How many of each point's neighbours, at these rising distances, are its copies."""
    rows = np.arange(len(distances))
    inner, outer = distances[:, :-1], distances[:, 1:]
    gaps = (outer > _GAP * inner) & (inner < _MOST_CHANGE * lengths[:, None])
    spacing = np.median(distances[rows, _last_true(gaps)])  # That of the data without copies.
    return _last_true(gaps & (_GAP * inner < spacing))


def _last_true(flags: Array) -> Ints:
    """The place of each row's last true entry, counted from 1; or 0 if it has none."""
    return (flags * np.arange(1, flags.shape[1] + 1)).max(axis=1)


def _chance_share(distances: Floats, counts: Ints) -> float:
    """The share of random points that show such a gap: `_GAP^-d`, if they fill d dimensions."""
    single = distances[counts == 0]
    if not len(single):
        return 0.0
    last = distances.shape[1]
    growth = np.median(np.log(single[:, -1] / single[:, last // 2 - 1]))
    return float(_GAP ** -(np.log(last / (last // 2)) / max(growth, 1e-3)))


def _linked(neighbours: Ints, counts: Ints) -> Ints:
    """The groups that form when each point joins its first `counts` neighbours."""
    joins = (np.arange(neighbours.shape[1]) <= counts[:, None]) & (counts[:, None] > 0)
    return component_numbers(on_neighbours(neighbours, joins.astype(float)))
