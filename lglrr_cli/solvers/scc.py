"""Spectral curvature clustering (Chen and Lerman): samples near flats of a given dimension."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.linalg import principal_axes, unit_rows
from lglrr_cli.solvers.atoms import compacted
from lglrr_cli.solvers.kmeans import lloyd
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.tiles import slices

# A squared length below this, in data of unit spread, is rounding error.
_TINY = 1e-14


def solve_scc(
    vectors: Floats,
    d: int,
    affine: bool,
    n_clusters: int,
    n_tuples: int,
    tol: float,
    max_iter: int,
    seed: int,
) -> tuple[Ints, Solution]:
    """Labels that minimise the squared distances from the samples to their cluster's d-flat.

    Each round draws `n_tuples` tuples of d + 1 samples a cluster, from within the best clusters
    so far, and cuts their curvatures at several scales. It stops once a round gains under `tol`.
    Unless `affine`, the flats pass through the origin, which stands in for a sample of each tuple.
    """
    points = _standardized(vectors, affine)
    rng = np.random.default_rng(seed)
    labels, errors = np.zeros(len(points), dtype=np.int64), [np.inf]
    converged = False
    while not converged and len(errors) <= max_iter:
        tuples = _draw_tuples(labels, d + affine, n_tuples * n_clusters, rng)
        curvatures = polar_curvatures(points, tuples, affine)
        if tuples.shape[1] == 1:
            _join_exact_lines(curvatures, tuples)
        cuts = list(_cuts(curvatures, n_clusters, d))
        fits = [_fitting_error(points, cut, d, affine) for cut in cuts]
        if min(fits) < errors[-1]:
            labels = cuts[np.argmin(fits)]
        converged = min(fits) >= (1 - tol) * errors[-1] or min(fits) < _TINY
        errors.append(min(*fits, errors[-1]))
    return labels, Solution(None, "scc", converged, {"fitting_error": errors[1:]})


def polar_curvatures(points: Floats, tuples: Ints, affine: bool) -> Floats:
    """The squared polar curvature of each tuple (row) with each point; infinite for its own."""
    n = len(points)
    if not affine:
        points, tuples = np.pad(points, ((0, 1), (0, 0))), np.c_[np.full(len(tuples), n), tuples]
    tiles = slices(len(tuples), 2**17 // (tuples.shape[1] * max(points.shape)) + 16)
    return np.vstack([_curvatures(points, tuples[tile], affine)[:, :n] for tile in tiles])


def _curvatures(points: Floats, tuples: Ints, affine: bool) -> Floats:
    size = tuples.shape[1]
    squares = np.vecdot(points, points)
    products = (points[tuples.ravel()] @ points.T).reshape(*tuples.shape, -1)
    own = np.take_along_axis(products, tuples[:, None], axis=2)
    if not affine:
        # A point and its negative share their flat. The one far from the tuple is better
        # conditioned: at unit length, half of a line's samples all but coincide.
        products *= -np.copysign(1, products[:, 1:2])
    # Squared lengths from each vertex to every point, and to the other vertices.
    reach = np.maximum(squares[tuples, None] + squares - 2 * products, _TINY)
    sides = np.maximum(squares[tuples, None] + squares[tuples][:, None] - 2 * own, _TINY)
    # Inner products of the edges from vertex 0: among the tuple's, and with those to every point.
    values, axes = np.linalg.eigh((sides[:, :1, 1:] + sides[:, 1:, :1] - sides[:, 1:, 1:]) / 2)
    along = (reach[:, :1] + sides[:, 1:, :1] - reach[:, 1:]) / 2
    values = np.maximum(values, _TINY)
    within = (axes / np.sqrt(values)[:, None]).mT @ along
    heights = np.maximum(reach[:, 0] - np.einsum("tan,tan->tn", within, within), _TINY)
    diameters = np.maximum(reach.max(axis=1), sides.max(axis=(1, 2))[:, None])
    # Volumes over products of lengths, in logarithms: either alone underflows at a high d.
    base = np.log(values).sum(axis=1, keepdims=True)
    at_vertices = np.exp(base - np.log(np.where(np.eye(size), 1, sides)).sum(axis=2))
    sines = (at_vertices[:, None] @ (1 / reach))[:, 0] + np.exp(base - np.log(reach).sum(axis=1))
    curvatures = diameters * heights * sines
    np.put_along_axis(curvatures, tuples, np.inf, axis=1)
    return curvatures


def _join_exact_lines(curvatures: Floats, tuples: Ints) -> None:
    """Count a tuple's one sample as flat with it, if another sample is exactly so.

    A clean line at unit length has just two distinct samples, which no tuple would link otherwise.
    """
    least = curvatures.min(axis=1, keepdims=True)
    np.put_along_axis(curvatures, tuples, np.where(least < 1e3 * _TINY, least, np.inf), axis=1)


def _standardized(vectors: Floats, centre: bool) -> Floats:
    """`vectors` in few coordinates, at unit spread."""
    points = compacted(vectors)
    points -= centre * points.mean(axis=0)
    return points * np.sqrt(len(points)) / (np.linalg.norm(points) or 1)


def _draw_tuples(labels: Ints, size: int, count: int, rng: np.random.Generator) -> Ints:
    """About `count` tuples of distinct samples, shared equally among the clusters."""
    clusters = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    pools = [cluster if len(cluster) >= size else np.arange(len(labels)) for cluster in clusters]
    each = count // len(pools)
    return np.vstack(
        [pool[rng.random((each, len(pool))).argpartition(size - 1)[:, :size]] for pool in pools]
    )


def _cuts(curvatures: Floats, k: int, d: int) -> Iterator[Ints]:
    """A clustering for each scale: the curvature that a share of 1/k, 1/k^2, ... lies below."""
    finite = np.sort(curvatures[np.isfinite(curvatures)])
    ranks = {int((len(finite) - 1) / float(k) ** q) for q in range(1, d + 2)}
    for scale in finite[sorted(ranks)]:
        # Capped, as exp and the products after it are slow on numbers that underflow.
        weights = np.exp(np.maximum(curvatures / (-2 * scale), -100))
        weights /= np.sqrt(weights.sum(axis=1) @ weights)
        points = unit_rows(principal_axes(weights, k)[0])
        yield lloyd(points, points[_far_apart(points, k)])


def _far_apart(points: Floats, k: int) -> list[int]:
    """One start for k-means will do, as the scales compete anyway."""
    seeds = [int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmax())]
    for _ in range(k - 1):
        distances = cdist(points, points[seeds]).min(axis=1)
        distances[seeds] = -1
        seeds.append(int(distances.argmax()))
    return seeds


def _fitting_error(points: Floats, labels: Ints, d: int, affine: bool) -> float:
    """The mean squared distance from the points to the best d-flat of their cluster."""
    error = 0.0
    for label in np.unique(labels):
        cluster = points[labels == label]
        error += np.square(linalg.svdvals(cluster - affine * cluster.mean(axis=0))[d:]).sum()
    return float(error / len(points))
