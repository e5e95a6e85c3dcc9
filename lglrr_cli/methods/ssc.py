"""Sparse subspace clustering."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.methods.base.vectors import LEAST, MOST, ROW_SPACE, VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.ssc import solve_ssc


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SSC(VectorClusterer, SelfExpressiveClusterer):
    """Sparse subspace clustering: minimise `||C||_1` plus a loss on `X - C X`.

    C has a zero diagonal. The loss is the squared error in the noise model and the absolute error
    in the outlier model, weighted by alpha over a scale of the data. Elhamifar and Vidal, TPAMI
    2013.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "keep_mass", "keep_mass": 1.0}
    cure_for_zeros = "raise alpha"
    isolates_multiples = True

    model: Annotated[Literal["noise", "outlier"], allowed(grid=("noise", "outlier"))] = "noise"
    """Small errors everywhere, or large ones in few entries."""
    alpha: Annotated[float, allowed(ge=LEAST, le=MOST, grid=(3, 5, 10, 20, 50, 200, 800))] = 10.0
    """The weight of the loss."""
    affine: bool = False
    """Make each sample's coefficients sum to 1."""
    early_stop: bool = False
    """Iterate and stop as the authors do, short of the minimum."""
    tol: Annotated[float, allowed(gt=0)] = 2e-4
    """Stop when no entry moves this far."""
    max_iter: MaxIter = 5000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("model", "alpha", "affine", "early_stop", "tol", "max_iter")
        solver = solver_stage(solve_ssc, ("vectors", "row space"), settings, tiled=True)
        return [self.vector_stage(), ROW_SPACE, solver, *self.graph_stages()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        errors = 8 * 10 * n_samples * sample_size if self.model == "outlier" else 0
        return super().memory(n_samples, sample_size) + errors
