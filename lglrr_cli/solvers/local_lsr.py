"""Ridge regression of each sample on its own neighbours, in linear time and memory."""

from functools import partial

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.support.tiles import Map, slices

_SAMPLES_PER_TILE = 8192
# The neighbours of a batch stay in the processor's cache.
_NUMBERS_PER_BATCH = 2**17
# A ridge below this share of the neighbours' energy would be lost in float32's rounding.
_LEAST_RIDGE = 1e-6


def local_ridges(vectors: Floats, neighbours: Ints, lam: float, map: Map = map) -> Floats:
    """Row i minimises `||x_i - c X[neighbours[i]]||^2 + lam ||c||^2`."""
    peak = max(vectors.max(), -vectors.min())
    scaled = np.divide(vectors, peak, out=np.empty(vectors.shape, np.float32))
    work = partial(_solve_tile, scaled, neighbours, lam / peak / peak)
    return np.concatenate(list(map(work, slices(len(vectors), _SAMPLES_PER_TILE))))


def _solve_tile(vectors: Floats, neighbours: Ints, lam: float, tile: slice) -> Floats:
    samples, neighbours = vectors[tile], neighbours[tile]
    weights, count = np.empty(neighbours.shape), neighbours.shape[1]
    for batch in slices(len(samples), _NUMBERS_PER_BATCH // (count * max(count, vectors.shape[1]))):
        near = vectors.take(neighbours[batch], axis=0)
        grams = (near @ near.mT).astype(np.float64)
        diagonals = np.einsum("ijj->ij", grams)
        diagonals += np.maximum(lam, _LEAST_RIDGE * diagonals.sum(axis=1, keepdims=True))
        weights[batch] = np.linalg.solve(grams, near @ samples[batch, :, None])[:, :, 0]
    return weights
