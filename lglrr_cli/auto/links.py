"""The ways in which `auto` links each sample to a few others. None holds an n x n matrix."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.linalg import ridge_factor
from lglrr_cli.neighbours.graphs import on_neighbours
from lglrr_cli.neighbours.search import Metric, NeighbourSearch
from lglrr_cli.support.tiles import Map, slices

# Those by distance suit blobs and curved sheets, and those by angle suit linear subspaces.
BY_DISTANCE = ("neighbours", "kernel ridge 0.1", "kernel ridge 1")
BY_ANGLE = ("ridge", "sparse")
_SHORTLIST, _AXES_SEARCHED = 40, 128
_NUMBERS_PER_TILE = 3_000_000
_LOCAL_SCALE_RANK = 7
_SPARSITY, _REWEIGHTINGS = 0.02, 8
_TINY = 1e-30


class Links(NamedTuple):
    """For each sample some `others`, with their `weights` in falling order."""

    others: Ints
    weights: Floats
    recall: float | None = None
    """That of the search for them, if it was approximate."""

    def graph(self, count: int) -> Matrix:
        """The graph of each sample's `count` strongest links, which weigh 1 together."""
        weights = self.weights[:, :count] + _TINY
        directed = on_neighbours(self.others[:, :count], weights / weights.sum(1, keepdims=True))
        return (directed + directed.T) / 2


def link(points: Floats, ways: Collection[str], map: Map, crowding: float = 1) -> dict[str, Links]:
    """The links for each of `ways`, and for some others that come free with them.

    A ridge weighs less among more samples, so it is multiplied by `crowding`.
    """
    found: dict[str, Links] = {}
    if set(ways) & set(BY_DISTANCE):
        found |= _by_distance(points, map)
    if "ridge" in ways:
        found["ridge"] = _by_ridge(points, crowding, map)
    if "sparse" in ways:
        others, _, recall = _by_ridge(points, 0.1 * crowding, map)
        weigh = partial(_sparse_weights, points.astype(np.float32), others)
        found["sparse"] = _sorted(others, _by_tiles(weigh, points, map), recall)
    return found


def _by_distance(points: Floats, map: Map) -> dict[str, Links]:
    """A Gaussian kernel on each sample's own scale, and regression with one on the data's scale."""
    centred = points - points.mean(axis=0)
    centred = (centred / (np.sqrt(2 * np.vecdot(centred, centred).mean()) or 1)).astype(np.float32)
    others, _, recall = _searched(centred, "distance", map)
    squares, *ridges = _by_tiles(partial(_kernel_weights, centred, others), points, map).swapaxes(
        0, 1
    )
    scales = np.sqrt(np.sort(squares)[:, :_LOCAL_SCALE_RANK][:, -1]) + 1e-12
    nearness = np.exp(-np.minimum(squares / scales[:, None] / scales[others], 60))
    weights = zip(BY_DISTANCE, [nearness, *ridges], strict=True)
    return {way: _sorted(others, own, recall) for way, own in weights}


def _searched(points: Floats, metric: Metric, map: Map) -> Links:
    search = NeighbourSearch(points, metric, width=_AXES_SEARCHED)
    found = search.among_themselves(min(_SHORTLIST, len(points) - 1), map)
    return Links(
        found.indices, abs(found.values), None if found.search == "exact" else found.recall
    )


def _kernel_weights(points: Floats, others: Ints, tile: slice) -> Floats:
    """For each sample, its squared distances to `others` and its two regressions on them."""
    offsets = points[others[tile]] - points[tile, None]
    gram = offsets @ offsets.mT
    squares = np.diagonal(gram, axis1=1, axis2=2)
    among = np.exp(gram - squares[:, :, None] / 2 - squares[:, None] / 2)
    towards, identity = np.exp(-squares / 2)[:, :, None], np.eye(others.shape[1], dtype=np.float32)
    ridges = [np.linalg.solve(among + ridge * identity, towards)[:, :, 0] for ridge in (0.1, 1)]
    return np.abs(np.stack([squares, *ridges], axis=1))


def _by_ridge(points: Floats, ridge: float, map: Map) -> Links:
    """The largest entries of `X (X^T X + ridge I)^-1 X^T`: each sample as a sum of all others."""
    factor = ridge_factor(points, points.T @ points, ridge).astype(np.float32, order="C")
    return _sorted(*_searched(factor, "sign-free", map))


def _sparse_weights(points: Floats, others: Ints, tile: slice) -> Floats:
    """Close to the lasso on `others`: ridges that grow where the last coefficient was small."""
    chosen = points[others[tile]]
    gram, towards = chosen @ chosen.mT, chosen @ points[tile, :, None]
    weights = np.ones_like(towards)
    for _ in range(_REWEIGHTINGS):
        ridges = _SPARSITY / (weights + 1e-4) * np.eye(others.shape[1], dtype=np.float32)
        weights = np.abs(np.linalg.solve(gram + ridges, towards))
    return weights[:, :, 0]


def _by_tiles(work: Callable[[slice], Floats], points: Floats, map: Map) -> Floats:
    n, d = points.shape
    tiles = slices(n, max(_NUMBERS_PER_TILE // max(n, _SHORTLIST * d), 64))
    return np.concatenate(list(map(work, tiles)))


def _sorted(others: Ints, weights: Floats, recall: float | None = None) -> Links:
    order = np.argsort(-weights, axis=1, kind="stable")
    return Links(
        np.take_along_axis(others, order, 1), np.take_along_axis(weights, order, 1), recall
    )
