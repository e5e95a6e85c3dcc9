"""This project's cross of BDR and affinity-BDR."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.dense import LEAST, MOST, DenseClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.bdr import solve_sparse_affinity_bdr


@dataclass(eq=False, repr=False, kw_only=True)
class SparseAffinityBDR(DenseClusterer):
    """Sparse, signed BDR: minimise
    `1/2 ||X - Z X||^2 + lambda/2 ||Z - B||^2 + alpha ||B||_1 + gamma ||(|B| + |B|^T) / 2||_k`.

    B has a zero diagonal. Unlike BDR's, the affinity does not change when a sample is negated.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "keep_mass", "keep_mass": 0.5}
    cure_for_zeros: ClassVar[str] = "lower alpha or gamma, or raise lambda"

    lam: Annotated[float, allowed(ge=LEAST, le=MOST, grid=(10, 30, 50, 100))] = 30.0
    """How closely Z follows B."""
    gamma: Annotated[float, allowed(ge=0, le=MOST, grid=(0.01, 0.1, 1))] = 0.1
    """The weight of the block penalty."""
    alpha: Annotated[float | None, allowed(ge=0, le=MOST, grid=(0.01, 0.02, 0.05, 0.1))] = None
    """The weight of the l1 norm; by default 0.05, or less for crowded subspaces."""
    tol: Annotated[float, allowed(gt=0)] = 1e-3
    """Stop when no entry of B moves this far."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_clusters", "lam", "gamma", "alpha", "tol", "max_iter")
        return self.stages_around(
            Stage("coefficients", solve_sparse_affinity_bdr, ("row space",), settings)
        )
