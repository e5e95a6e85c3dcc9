"""Block diagonal representation."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.dense import LEAST, MOST, DenseClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.bdr import relaxed_coefficients, solve_bdr
from lglrr_cli.solvers.row_space import RowSpace
from lglrr_cli.solvers.solution import Solution


@dataclass(eq=False, repr=False, kw_only=True)
class BDR(DenseClusterer):
    """Block diagonal representation: minimise
    `1/2 ||X - Z X||^2 + lambda/2 ||Z - B||^2 + gamma ||B||_k`.

    B is symmetric and non-negative, with a zero diagonal, and `||B||_k` is zero once B has k
    blocks. Lu, Feng, Lin, Mei and Yan, TPAMI 2019.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "keep_mass", "keep_mass": 0.5}
    cure_for_zeros: ClassVar[str] = "lower gamma or raise lambda"

    variant: Annotated[Literal["B", "Z"], allowed(grid=("B", "Z"))] = "B"
    """The matrix to cluster."""
    lam: Annotated[float, allowed(ge=LEAST, le=MOST, grid=(5, 10, 20, 50))] = 20.0
    """How closely Z follows B."""
    gamma: Annotated[float, allowed(ge=0, le=MOST, grid=(0.001, 0.01, 0.1, 1))] = 0.1
    """The weight of the block penalty."""
    tol: Annotated[float, allowed(gt=0)] = 1e-3
    """Stop when no entry of Z or B moves this far."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_clusters", "lam", "gamma", "tol", "max_iter")
        return self.stages_around(
            Stage("blocks", solve_bdr, ("row space",), settings),
            Stage(
                "coefficients", _choose, ("blocks", "row space"), self.values_of("variant", "lam")
            ),
        )


def _choose(solution: Solution, space: RowSpace, variant: str, lam: float) -> Solution:
    if variant == "B":
        return solution
    return replace(solution, coef=relaxed_coefficients(space, solution.coef, lam))
