"""Sparse subspace clustering by orthogonal matching pursuit (You, Robinson and Vidal, 2016)."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from lglrr_cli.methods.graph import SelfExpressiveClusterer
from lglrr_cli.methods.stages import Stage
from lglrr_cli.methods.vectors import VectorClusterer
from lglrr_cli.parameters import about
from lglrr_cli.solvers.atoms import as_atoms
from lglrr_cli.solvers.omp import solve_omp


@dataclass(eq=False, repr=False, kw_only=True)
class SSCOMP(VectorClusterer, SelfExpressiveClusterer):
    """Greedily minimises each `||x_i - c X||` over c with `c_i = 0` and `n_nonzero` entries."""

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "symmetric"}
    cure_for_zeros: ClassVar[str] = "no sample is correlated with another; change the features"

    n_nonzero: Annotated[
        int, about("the most samples that represent each one", ge=1, grid=(2, 3, 5, 10))
    ] = 3
    tol: Annotated[
        float, about("the residual, as a share of the sample's length, that is enough", gt=0, lt=1)
    ] = 1e-6

    def stages(self) -> list[Stage]:
        model = {"n_nonzero": self.n_nonzero, "tol": self.tol}
        return [
            self.vector_stage(),
            Stage("atoms", as_atoms, ("vectors",)),
            Stage("coefficients", solve_omp, ("atoms",), model, tiled=True),
            *self.graph_stages(),
        ]

    def memory(self, n_samples: int, sample_size: int) -> int:
        entries = 20 * min(self.n_nonzero, n_samples) + 10 * self.n_clusters + 500
        return 8 * n_samples * (4 * sample_size + entries)
