"""Subspace clustering by a block diagonal affinity."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.dense import MOST, DenseClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.affinity_bdr import solve_affinity_bdr
from lglrr_cli.solvers.row_space import RowSpace, row_space


@dataclass(eq=False, repr=False, kw_only=True)
class AffinityBDR(DenseClusterer):
    """Block diagonal affinity: minimise `1/2 ||X - B X||^2 + gamma ||(|B| + |B|^T) / 2||_k`.

    B has a zero diagonal, and may be negative and asymmetric. Tang, Lin and Zhang. It suits
    independent subspaces with little noise; on images, prefer `SparseAffinityBDR`.
    """

    cure_for_zeros: ClassVar[str] = "lower gamma"

    gamma: Annotated[float, allowed(ge=0, le=MOST, grid=(0.001, 0.01, 0.1, 0.3, 1, 3, 10))] = 1.0
    """The weight of the block penalty."""
    tol: Annotated[float, allowed(gt=0)] = 1e-4
    """Stop when B and its copy agree this closely."""
    max_iter: MaxIter = 1000
    """The most iterations that the solver may take."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_clusters", "gamma", "tol", "max_iter")
        return self.stages_around(
            Stage("coefficients", solve_affinity_bdr, ("row space",), settings),
            decompose=_rounded_row_space,
        )


def _rounded_row_space(vectors: Floats) -> RowSpace:
    """The solver magnifies changes in the last bits, such as rescaling leaves, so drop those."""
    fractions, exponents = np.frexp(vectors)
    return row_space(np.ldexp(fractions.astype(np.float32), exponents, dtype=np.float64))
