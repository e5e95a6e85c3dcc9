"""The cut alone, for affinities or distances that were worked out elsewhere."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.utils import Tags

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.linalg import smallest
from lglrr_cli.methods.base.distinct import WEIGHTS
from lglrr_cli.methods.base.graph import GraphClusterer, affinity_stage
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.baselines import NeighbourCount, neighbour_count
from lglrr_cli.neighbours.graphs import neighbour_graph, weighted
from lglrr_cli.pairwise import as_pairwise, keeping_zeros
from lglrr_cli.parameters import documented
from lglrr_cli.samples import PAIRWISE, Kind, Samples, as_csr


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class Precomputed(GraphClusterer):
    """The normalised cut of your own n x n matrix of affinities, or of distances.

    Affinities are cut as they are. Distances give the graph of each sample's nearest neighbours.
    """

    accepts: ClassVar[tuple[Kind, ...]] = PAIRWISE

    input: Literal["affinities", "distances"] | None = None
    """What `fit` is given. It must be stated, as the numbers alone do not tell."""
    n_neighbors: NeighbourCount = None
    """For distances, the neighbours of each sample; by default 0.8 of an average cluster, up to
    10."""

    def resolved(self) -> Self:
        if self.n_clusters == "auto":
            raise InputError("auto needs the samples themselves; for a matrix, give a number")
        return super().resolved()

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_neighbors", "n_clusters")
        return [WEIGHTS, affinity_stage(_graph, "samples", "weights", **settings), self.cut_stage()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        return 8 * n_samples * (6 * sample_size + 10 * self.expected_clusters(n_samples))

    def size_if_sparse(self, n_samples: int, sample_size: int, n_bytes: int) -> int:
        return 1 + n_bytes // (8 * n_samples)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        return tags

    def _as_samples(self, X: Any, reset: bool = True) -> Samples:
        if self.input is None:
            raise InputError('say what the matrix holds: input="affinities" or input="distances"')
        return as_pairwise(super()._as_samples(keeping_zeros(X, self.input), reset), self.input)


def _graph(samples: Samples, weights: Floats, n_neighbors: int | None, n_clusters: int) -> Matrix:
    if samples.kind == "distances":
        count = neighbour_count(n_neighbors, len(samples), n_clusters)
        if samples.is_sparse:
            return weighted(_nearest_stored(samples.data, count), weights)
        to_others = samples.data + np.diag(np.full(len(samples), np.inf))
        return weighted(neighbour_graph(smallest(to_others, count)), weights)
    if n_neighbors:
        raise InputError(
            "n_neighbors has no effect, as affinities are cut as they are; leave it out"
        )
    return samples.data


def _nearest_stored(distances: Matrix, count: int) -> Matrix:
    """As `neighbour_graph`, where only the stored distances are known."""
    directed = distances.copy()
    for row in np.split(directed.data, directed.indptr[1:-1]):
        row[:] = 0.5 * (row.argsort(stable=True).argsort() < count)
    return as_csr(directed + directed.T)
