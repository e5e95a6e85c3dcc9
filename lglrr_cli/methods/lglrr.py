"""Localized low-rank representation on Grassmann manifolds."""

from dataclasses import dataclass
from math import inf
from typing import Annotated, Literal

from lglrr_cli.methods.local import TangentClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.ladm import ladm
from lglrr_cli.solvers.local_low_rank import local_low_rank

# By solver, the most sets in a component of the neighbour graph that are solved as one problem.
_LARGEST_EXACT = {"auto": 2500, "admm": inf, "blocks": 0, "ladm": inf}


@dataclass(eq=False, repr=False, kw_only=True)
class LGLRR(TangentClusterer):
    """Minimise `1/2 sum_i ||sum_j W_ij Log_i(j)||^2 + lam ||W||_*`, then cut `|W| + |W|^T`.

    Each row of W sums to one and is zero outside the set's C nearest neighbours.
    Wang, Hu, Gao, Sun and Yin, "Localized LRR on Grassmann Manifolds: An Extrinsic View".

    After `fit`: `labels_`, `coef_` (W, as a CSR array), `affinity_matrix_`, `p_`, `C_`, `lam_`,
    `solver_`, `n_iter_`, `converged_`, `history_`, and `dual_gap_` (None unless it was proved).
    """

    lam: Annotated[float | None, allowed(gt=0, grid=(0.01, 0.1, 0.3, 1, 3, 10))] = None
    """The weight of the nuclear norm; by default 0.1 of the median squared distance to a
    neighbour."""
    solver: Literal["auto", "admm", "blocks", "ladm"] = "auto"
    """admm is exact, blocks approximate and scalable, ladm the paper's own; auto is admm up to
    2,500 sets in a component of the neighbour graph and blocks above."""
    block_size: Annotated[int, allowed(ge=2)] = 500
    """The most sets in one of the blocks."""

    def stages(self) -> list[Stage]:
        if self.solver == "ladm":
            stopping = {"tol": self.tol, "max_iter": self.max_iter}
            solving = [Stage("coefficients", ladm, ("grams", "neighbours", "lambda"), stopping)]
        else:
            solving = self.admm_stages(
                local_low_rank,
                largest_exact=_LARGEST_EXACT[self.solver],
                block_size=self.block_size,
            )
        return [*self.tangent_stages(self.lam, 0.1), *solving, *self.graph_stages()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        rows = int(min(n_samples, max(_LARGEST_EXACT[self.solver], self.block_size)))
        return super().memory(n_samples, sample_size) + 10 * 8 * rows**2
