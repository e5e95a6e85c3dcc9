"""Low-rank representation of projection matrices."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.geometry.overlaps import projection_kernel
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.sets import SetClusterer, basis_stages
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.lrr import kernel_lrr
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.tiles import Map


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class GLRRF(SetClusterer, SelfExpressiveClusterer):
    """Minimise `1/2 sum_i ||P_i - sum_j Z_ij P_j||_F^2 + lam ||Z||_*`, with `P_i = U_i U_i^T`.

    Wang, Hu, Gao, Sun and Yin, "Low Rank Representation on Grassmann Manifolds".
    """

    lam: Annotated[float | None, allowed(gt=0, grid=(0.1, 0.3, 1, 3, 10, 30))] = None
    """The weight of the nuclear norm; by default a tenth of the kernel's eigenvalue number
    n_clusters."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("lam", "n_clusters")
        return [
            *basis_stages(self.p),
            Stage("spectrum", _kernel_spectrum, ("bases",), tiled=True),
            solver_stage(_represent, ("spectrum",), settings),
            *self.graph_stages(),
        ]

    def memory(self, n_samples: int, sample_size: int) -> int:
        return self.basis_memory(n_samples, sample_size) + 7 * 8 * n_samples**2


def _kernel_spectrum(bases: Floats, map: Map) -> tuple[Floats, Floats]:
    return np.linalg.eigh(projection_kernel(bases, map))


def _represent(spectrum: tuple[Floats, Floats], lam: float | None, n_clusters: int) -> Solution:
    eigenvalues, eigenvectors = spectrum
    # Sets that span the same subspace leave eigenvalues that are only rounding noise.
    default = max(eigenvalues[-n_clusters] / 10, 1e-12 * eigenvalues[-1])
    return kernel_lrr(eigenvalues, eigenvectors, lam or default)
