"""Low-rank representation."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.methods.base.vectors import LEAST, MOST, ROW_SPACE, VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.lrr import solve_lrr

_LAMBDAS = (0.05, 0.1, 0.18, 0.5, 1, 2, 4, 10)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class LRR(VectorClusterer, SelfExpressiveClusterer):
    """Low-rank representation: minimise `||Z||_* + lambda sum_i ||x_i - (Z X)_i||`.

    Liu, Lin, Yan, Sun, Yu and Ma, TPAMI 2013.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "angular"}
    unit_weights: ClassVar[dict[str, float]] = {"lam": 1.0}
    cure_for_zeros = "raise lambda"
    sparse_form = "gram"

    lam: Annotated[float | None, allowed(ge=LEAST, le=MOST, grid=_LAMBDAS)] = None
    """The weight of the errors; by default 1, for samples of unit length."""
    tol: Annotated[float, allowed(gt=0)] = 1e-4
    """Stop at this relative duality gap."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("tol", "max_iter") | self.weights()
        solver = solver_stage(solve_lrr, ("row space",), settings)
        return [*self.weighted_vector_stages(), ROW_SPACE, solver, *self.graph_stages()]
