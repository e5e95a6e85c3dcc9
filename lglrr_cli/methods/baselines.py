"""A baseline for vectors that uses distances and no subspaces."""

from dataclasses import dataclass
from typing import Annotated

from sklearn.neighbors import NearestNeighbors

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.geometry.graphs import neighbour_graph
from lglrr_cli.methods.base.graph import GraphClusterer
from lglrr_cli.methods.local import check_neighbour_count, default_neighbour_count
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import VectorClusterer, near_unit_scale
from lglrr_cli.parameters import allowed

_MOST_BY_DEFAULT = 10


@dataclass(eq=False, repr=False, kw_only=True)
class KNN(VectorClusterer, GraphClusterer):
    """The normalised cut of the graph of each sample's Euclidean neighbours."""

    n_neighbors: Annotated[int | None, allowed(ge=1, grid=(3, 5, 7, 10, 15, 20, 30, 50))] = None
    """The number of neighbours of each sample; by default 0.8 of an average cluster, up to 10."""

    def stages(self) -> list[Stage]:
        settings = {"count": self.n_neighbors, "n_clusters": self.n_clusters}
        graph = Stage("affinity", _graph, ("vectors",), settings)
        return [self.vector_stage(), graph, self.label_stage()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        links = 100 * (self.n_neighbors or _MOST_BY_DEFAULT)
        return n_samples * (24 * sample_size + 80 * self.n_clusters + links)


def _graph(vectors: Floats, count: int | None, n_clusters: int) -> Matrix:
    count = count or min(default_neighbour_count(len(vectors), n_clusters), _MOST_BY_DEFAULT)
    check_neighbour_count("n_neighbors", count, len(vectors))
    search = NearestNeighbors(n_neighbors=count).fit(near_unit_scale(vectors))
    return neighbour_graph(search.kneighbors(return_distance=False))
