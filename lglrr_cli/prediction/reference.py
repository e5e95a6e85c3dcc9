"""Labelled points, and what they say of a sample: each cluster's share in it, and its misfit.

A sample is regressed on its nearest points: `c = (K + ridge I)^-1 k`, where `K` is their kernel
matrix and `k` their kernel with the sample. Of the part `k . c` that they explain, each cluster
has the share of its own points. Unlike a vote, this tells apart subspaces that intersect.
"""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.geometry.overlaps import projection_products
from lglrr_cli.linalg import largest_magnitude, squared_lengths, unit_rows
from lglrr_cli.neighbours.search import Metric, NeighbourSearch
from lglrr_cli.neighbours.shortlists import OverlapSearch
from lglrr_cli.prediction.views import View
from lglrr_cli.samples import as_dense
from lglrr_cli.solvers.kmeans import means
from lglrr_cli.solvers.mixture import Mixture
from lglrr_cli.support.tiles import slices, thread_map

Geometry = Literal["distance", "angle", "subspace", "centroid", "mixture"]

# Two bases cost p * p times as much to compare as two vectors.
_NEIGHBOURS = {"distance": 30, "angle": 30, "subspace": 12}
# As a share of what one neighbour alone leaves unexplained, so that it suits any density.
_RIDGE = 0.3
_NUMBERS_PER_TILE = 4_000_000
_AXES_SEARCHED = 128
_TINY = 1e-12
# Misfits that differ by less than this in their logarithm are never far apart.
_LEAST_SPREAD, _DENSITY_SPREAD = 0.1, 3.0
# A cluster's usual misfit counts this many samples of the overall one, to steady small clusters.
_PRIOR_SAMPLES = 5
# Outliers often take a cluster of their own. One below this share cannot excuse its own misfit.
_SMALL_CLUSTER = 0.05


class Support(NamedTuple):
    """`shares` is (n, clusters), with rows that sum to 1. `misfits` is on a log scale."""

    shares: Floats
    misfits: Floats


@dataclass(frozen=True, eq=False)
class Reference:
    """`points`, as `view` gives them, with their `labels` from 0.

    | distance | Euclidean neighbourhoods                                   |
    | angle    | linear subspaces: length and sign do not count             |
    | subspace | the points are (n, d, p) bases                             |
    | centroid | the nearest cluster mean, as in k-means                    |
    | mixture  | the posteriors of `mixture`                                |
    """

    points: Matrix
    labels: Ints
    geometry: Geometry
    view: View = field(default_factory=View)
    own_misfits: Floats | None = None
    """Those of `own`, if they are known already, as in a saved model."""
    mixture: Mixture | None = None

    def judge(self, samples: Matrix) -> Support:
        """The support for new rows or bases, which have not been through the view."""
        return self._support(self._prepared(self.view(samples)), are_own=False)

    def relabelled(self, samples: Matrix, labels: Ints) -> "Reference":
        """For other samples and labels, which a mixture would know nothing of."""
        geometry = "distance" if self.mixture else self.geometry
        return Reference(self.view(samples), labels, geometry, self.view)

    @cached_property
    def own(self) -> Support:
        """The support for each of the points from all the others."""
        return self._support(self._points, are_own=True)

    def standardised(self, misfits: Floats, labels: Ints) -> Floats:
        """By how many robust standard deviations `misfits` exceed those of the clusters."""
        usual, spread = self._usual_misfits
        return (misfits - usual[labels]) / spread

    @cached_property
    def _usual_misfits(self) -> tuple[Floats, float]:
        misfits = self.own.misfits if self.own_misfits is None else self.own_misfits
        overall = np.median(misfits)
        prior = np.full(_PRIOR_SAMPLES, overall)
        members = (misfits[self.labels == cluster] for cluster in range(len(self._sizes)))
        usual = np.array([np.median(np.r_[own, prior]) for own in members])
        is_small = self._sizes < _SMALL_CLUSTER * len(misfits)
        usual[is_small] = np.minimum(usual[is_small], overall + _spread(misfits - overall))
        spread = _spread(misfits - usual[self.labels])
        if self.geometry in ("distance", "mixture"):
            # In few dimensions the distance to a neighbour varies far more with the density.
            spread = max(spread, _DENSITY_SPREAD / self.points.shape[1])
        return usual, spread

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.labels)

    @cached_property
    def _points(self) -> Matrix:
        is_ready = self.geometry == "angle" and self.view.unit
        return self.points if is_ready else self._prepared(self.points)

    @cached_property
    def _squared_lengths(self) -> Floats:
        return squared_lengths(self._points)

    @cached_property
    def _centroids(self) -> Floats:
        return as_dense(means(self._points, self.labels))

    @cached_property
    def _near_origin(self) -> View:
        """Moves and scales the points so that distances from inner products are accurate."""
        peak = np.array(largest_magnitude(self.points) or 1.0)
        return View(None if sparse.issparse(self.points) else self.points.mean(axis=0), peak)

    @cached_property
    def _search(self) -> NeighbourSearch | OverlapSearch:
        if self.geometry == "subspace":
            return OverlapSearch(self._points)
        metric: Metric = "distance" if self.geometry == "distance" else "sign-free"
        return NeighbourSearch(self._points, metric, width=_AXES_SEARCHED)

    def _prepared(self, points: Matrix) -> Matrix:
        if self.geometry == "mixture":
            return points
        if self.geometry == "subspace":
            return np.ascontiguousarray(points.mT).mT
        points = sparse.csr_array(points) if sparse.issparse(self.points) else as_dense(points)
        return unit_rows(points) if self.geometry == "angle" else self._near_origin(points)

    def _support(self, samples: Matrix, are_own: bool) -> Support:
        if len(self.labels) == 1 and are_own:
            return Support(np.ones((1, len(self._sizes))), np.zeros(1))
        with thread_map() as map:
            if self.mixture:
                work, width = partial(self._by_mixture, self.mixture, samples, are_own), 1
            elif self.geometry == "centroid":
                work, width = partial(self._by_centroids, samples, are_own), len(self._sizes)
            else:
                count = min(_NEIGHBOURS[self.geometry], len(self.labels) - are_own)
                if are_own:
                    found = self._search.among_themselves(count, map)
                else:
                    found = self._search.query(samples, count, map)
                work = partial(self._by_neighbours, samples, found.indices)
                width = 1 if sparse.issparse(samples) else 8 * count * samples.shape[1]
            tiles = slices(samples.shape[0], min(_NUMBERS_PER_TILE // width, 512))
            parts = list(map(work, tiles))
        shares, misfits = zip(*parts, strict=True)
        return Support(np.concatenate(shares), np.concatenate(misfits))

    def _by_mixture(self, mixture: Mixture, samples: Matrix, are_own: bool, tile: slice) -> Support:
        shares = mixture.posteriors(samples[tile])[0]
        best = shares.argmax(axis=0)
        squares = mixture.distances(samples[tile])[best, np.arange(len(best))]
        squares = squares.clip(_TINY * mixture.noise)
        if are_own:  # A cluster's mean and axes are drawn towards its own members.
            spare = np.maximum(self._sizes - mixture.is_used.sum(axis=1) - 1, 1)
            squares *= np.square(self._sizes / spare)[best]
        return Support(shares.T, np.log(squares))

    def _by_centroids(self, samples: Matrix, are_own: bool, tile: slice) -> Support:
        rows, centroids = samples[tile], self._centroids
        squares = squared_lengths(rows)[:, None] + squared_lengths(centroids)
        squares = np.maximum(squares - 2 * (rows @ centroids.T), _TINY)
        squares[:, self._sizes == 0] = np.inf
        if are_own:  # Without the point, its cluster's mean is size / (size - 1) times as far.
            own = self.labels[tile]
            sizes = self._sizes[own]
            factors = np.where(sizes > 1, sizes / np.maximum(sizes - 1, 1), np.inf)
            squares[np.arange(len(own)), own] *= factors**2
        least = squares.min(axis=1, keepdims=True)
        weights = (least / squares) ** 2
        return Support(weights / weights.sum(axis=1, keepdims=True), np.log(least[:, 0]))

    def _by_neighbours(self, samples: Matrix, found: Ints, tile: slice) -> Support:
        rows, nearest = samples[tile], found[tile]
        if self.geometry != "subspace" and not sparse.issparse(rows):
            near = self._points[nearest]
            return self._regressed(rows, nearest, near @ near.mT, np.vecdot(near, rows[:, None]))
        if sparse.issparse(rows):
            both, first = sparse.vstack([self._points, rows], format="csr"), len(self.labels)
            stacks = (both[np.r_[own, first + i]] for i, own in enumerate(nearest))
        else:
            stacks = (
                np.vstack([self._points[own].mT, rows[[i]].mT]).mT for i, own in enumerate(nearest)
            )
        grams = np.array([self._products(stack, stack) for stack in stacks], dtype=np.float64)
        return self._regressed(rows, nearest, grams[:, :-1, :-1], grams[:, -1, :-1])

    def _regressed(self, rows: Matrix, nearest: Ints, among: Floats, products: Floats) -> Support:
        """From the products among each row's `nearest` points, and theirs with the row."""
        if self.geometry == "distance":
            squares = squared_lengths(rows)[:, None] + self._squared_lengths[nearest] - 2 * products
            squares = np.maximum(squares, _TINY)
            parts = _explained(*_gaussian_kernels(among, squares))
            misfits = np.log(np.maximum(1 - parts.sum(axis=1), _TINY) * squares.mean(axis=1))
        else:
            parts = _explained(among, products)
            explained = np.clip(parts.sum(axis=1), _TINY, 1 - _TINY)
            misfits = np.log((1 - explained) / explained)
        return Support(self._shares(parts, self.labels[nearest]), misfits)

    def _products(self, left: Matrix, right: Matrix) -> Floats:
        """Inner products; for bases, of the projection matrices at unit length."""
        if self.geometry != "subspace":
            return as_dense(left @ right.T)
        return projection_products(left, right) / left.shape[2]

    def _shares(self, parts: Floats, labels: Ints) -> Floats:
        shares = np.zeros((len(parts), len(self._sizes)))
        np.add.at(shares, (np.arange(len(parts))[:, None], labels), parts)
        # A sample at right angles to all points has equal shares.
        shares = np.maximum(shares, 0) + _TINY * (self._sizes > 0)
        return shares / shares.sum(axis=1, keepdims=True)


def mixture_reference(
    rows: Matrix, view: View, mixture: Mixture, components: Ints, labels: Ints
) -> Reference:
    """For `rows` whose `components` in the mixture have been numbered anew as `labels`."""
    order = components[np.unique(labels, return_index=True)[1]]
    return Reference(view(rows), labels, "mixture", view, mixture=mixture.take(order))


def _spread(deviations: Floats) -> float:
    """A robust standard deviation."""
    return max(1.4826 * float(np.median(np.abs(deviations))), _LEAST_SPREAD)


def _gaussian_kernels(products: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The kernel among the neighbours and with the sample, as wide as their distance from it."""
    width = 2 * squares.mean(axis=1, keepdims=True)
    lengths = np.diagonal(products, axis1=1, axis2=2)
    among = np.maximum(lengths[:, :, None] + lengths[:, None] - 2 * products, 0)
    return np.exp(-among / width[:, :, None]), np.exp(-squares / width)


def _explained(among: Floats, with_sample: Floats) -> Floats:
    """How much of each sample each of its neighbours explains. Some parts may be negative."""
    ridge = _RIDGE * np.maximum(1 - np.square(with_sample).mean(axis=1), 100 * _TINY)
    regularised = among + ridge[:, None, None] * np.eye(among.shape[1])
    return with_sample * np.linalg.solve(regularised, with_sample[:, :, None])[:, :, 0]
