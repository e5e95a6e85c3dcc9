"""Elastic net subspace clustering (You, Li, Robinson and Vidal, 2016)."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.methods.base.vectors import ATOMS, VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.elastic_net import solve_elastic_net, stored_bytes
from lglrr_cli.spectral.affinities import affinity_memory


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class EnSC(VectorClusterer, SelfExpressiveClusterer):
    """Minimise each `tau ||c||_1 + (1 - tau)/2 ||c||^2 + a_i/2 ||x_i - c X||^2`, with `c_i = 0`.

    `a_i` is `gamma` times the largest weight at which c would be zero.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "keep_mass", "keep_mass": 0.7}
    cure_for_zeros = "raise gamma above 1, unless the samples are mutually orthogonal"
    sparse_form = "gram"

    gamma: Annotated[float, allowed(gt=0, grid=(5.0, 20.0, 40.0, 200.0))] = 40.0
    """The weight of the fit; up to 1 gives only zeros."""
    tau: Annotated[float, allowed(gt=0, lt=1, grid=(0.5, 0.7, 0.9, 0.99))] = 0.5
    """The l1 norm's share of the penalty."""
    tol: Annotated[float, allowed(gt=0)] = 1e-6
    """The relative duality gap at which a sample stops."""
    max_iter: MaxIter = 100
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("gamma", "tau", "tol", "max_iter")
        solver = solver_stage(solve_elastic_net, ("atoms",), settings, tiled=True)
        return [self.vector_stage(), ATOMS, solver, *self.graph_stages()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        tiles = 8 * n_samples * (4 * sample_size + 10 * self.expected_clusters(n_samples) + 2000)
        stored = stored_bytes(n_samples, sample_size)
        return tiles + stored + affinity_memory(self.affinity, n_samples, dense=False)
