"""Baselines that use distances alone, and so show what the coefficients add."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from sklearn import cluster

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.linalg import largest_magnitude
from lglrr_cli.methods.base import neighbours
from lglrr_cli.methods.base.distinct import WEIGHTS
from lglrr_cli.methods.base.graph import GraphClusterer, affinity_stage
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import VectorClusterer
from lglrr_cli.neighbours.graphs import neighbour_graph, weighted
from lglrr_cli.neighbours.search import NeighbourSearch
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.support.tiles import Map

NeighbourCount = Annotated[int | None, allowed(ge=1, grid=(3, 5, 7, 10, 15, 20, 30, 50))]
_MOST_NEIGHBOURS_BY_DEFAULT = 10


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class GrassmannKNN(neighbours.NeighbourClusterer, GraphClusterer):
    """The normalised cut of the graph of each set's C geodesic neighbours."""

    def stages(self) -> list[Stage]:
        return [
            *self.neighbour_stages(),
            WEIGHTS,
            affinity_stage(_weighted_graph, "neighbours", "weights"),
            self.cut_stage(),
        ]


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class KNN(VectorClusterer, GraphClusterer):
    """The normalised cut of the graph of each sample's Euclidean neighbours."""

    geometry = "distance"
    sparse_form = "entries"

    n_neighbors: NeighbourCount = None
    """The number of neighbours of each sample; by default 0.8 of an average cluster, up to 10."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_neighbors", "n_clusters")
        return [
            self.vector_stage(),
            Stage("neighbours", _neighbours, ("vectors",), settings, tiled=True, costly=True),
            WEIGHTS,
            affinity_stage(_weighted_graph, "neighbours", "weights"),
            self.cut_stage(),
        ]

    def check_sample_count(self, n_samples: int) -> None:
        super().check_sample_count(n_samples)
        neighbours.check_count("n_neighbors", self.n_neighbors, n_samples)

    def memory(self, n_samples: int, sample_size: int) -> int:
        links = 100 * (self.n_neighbors or _MOST_NEIGHBOURS_BY_DEFAULT)
        return n_samples * (24 * sample_size + 80 * self.expected_clusters(n_samples) + links)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class KMeans(VectorClusterer):
    """Minimise the squared distance of the samples to their clusters' means."""

    geometry = "centroid"
    sparse_form = "entries"

    normalize: bool = False
    """Scale each sample to unit length."""
    n_init: Annotated[int, allowed(ge=1)] = 10
    """The number of random starts."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_clusters", "n_init", "random_state")
        return [
            self.vector_stage(),
            WEIGHTS,
            Stage("labels", _kmeans, ("vectors", "weights"), settings, costly=True),
        ]

    def memory(self, n_samples: int, sample_size: int) -> int:
        return 4 * 8 * n_samples * sample_size


def neighbour_count(stated: int | None, n_samples: int, n_clusters: int) -> int:
    neighbours.check_count("n_neighbors", stated, n_samples)
    return stated or min(neighbours.count(None, n_samples, n_clusters), _MOST_NEIGHBOURS_BY_DEFAULT)


def _neighbours(vectors: Matrix, n_neighbors: int | None, n_clusters: int, map: Map) -> Ints:
    count = neighbour_count(n_neighbors, vectors.shape[0], n_clusters)
    return NeighbourSearch(vectors, "distance", search="exact").among_themselves(count, map).indices


def _weighted_graph(neighbours: Ints, weights: Floats) -> Matrix:
    return weighted(neighbour_graph(neighbours), weights)


def _kmeans(vectors: Matrix, weights: Floats, **settings: int) -> Ints:
    # A power of two scales exactly, and keeps the distances within range.
    scaled = vectors * 2.0 ** -np.frexp(largest_magnitude(vectors))[1]
    return cluster.KMeans(**settings, copy_x=False).fit_predict(scaled, sample_weight=weights)
