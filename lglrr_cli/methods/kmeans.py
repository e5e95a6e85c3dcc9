"""The cheapest baseline for vectors."""

from dataclasses import dataclass
from typing import Annotated

from sklearn import cluster

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import VectorClusterer, near_unit_scale
from lglrr_cli.parameters import allowed


@dataclass(eq=False, repr=False, kw_only=True)
class KMeans(VectorClusterer):
    """Minimise the squared distance of the samples to their clusters' means."""

    n_init: Annotated[int, allowed(ge=1)] = 10
    """The number of random starts."""

    def stages(self) -> list[Stage]:
        settings = {"n_clusters": self.n_clusters, "n_init": self.n_init, "seed": self.random_state}
        return [self.vector_stage(), Stage("labels", _kmeans, ("vectors",), settings)]

    def memory(self, n_samples: int, sample_size: int) -> int:
        return 4 * 8 * n_samples * sample_size


def _kmeans(vectors: Floats, n_clusters: int, n_init: int, seed: int) -> Ints:
    search = cluster.KMeans(n_clusters, n_init=n_init, random_state=seed, copy_x=False)
    return search.fit_predict(near_unit_scale(vectors))
