"""Sparse subspace clustering by orthogonal matching pursuit (You, Robinson and Vidal, 2016)."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from lglrr_cli.errors import InputError
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.methods.base.vectors import ATOMS, VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.atoms import Atoms, energies
from lglrr_cli.solvers.omp import solve_omp
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.spectral.affinities import affinity_memory

_DEFAULT_ATOMS = 3


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SSCOMP(VectorClusterer, SelfExpressiveClusterer):
    """Greedily minimise each `||x_i - c X||` over c with `c_i = 0` and `n_nonzero` entries."""

    cure_for_zeros = "no sample is correlated with another; change the features"
    isolates_multiples = True

    n_nonzero: Annotated[int | None, allowed(ge=1, grid=(2, 3, 5, 10))] = None
    """The most samples that represent each one; by default 3, and lines and planes are refused."""
    tol: Annotated[float, allowed(gt=0, lt=1)] = 1e-6
    """The residual, as a share of the sample's length, that is enough."""

    def stages(self) -> list[Stage]:
        settings = {"n_nonzero": self.n_nonzero or _DEFAULT_ATOMS, "tol": self.tol}
        solver = solver_stage(solve_omp, ("atoms",), settings, tiled=True)
        return [self.vector_stage(), ATOMS, solver, *self.graph_stages()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        n_atoms = min(self.n_nonzero or _DEFAULT_ATOMS, n_samples)
        entries = 20 * n_atoms + 10 * self.expected_clusters(n_samples) + 1000
        tiles = 8 * n_samples * (4 * sample_size + entries)
        return tiles + affinity_memory(self.affinity, n_samples, dense=False)

    def _refuse_arbitrary(self, outputs: dict[str, Any], n_clusters: int) -> None:
        super()._refuse_arbitrary(outputs, n_clusters)
        if self.n_nonzero or n_clusters == 1:
            return
        if _on_lines_or_planes(outputs["atoms"], outputs["coefficients"], n_clusters):
            raise InputError(
                "these samples lie near lines or planes, which ssc-omp breaks into arbitrary "
                "pieces; use ensc, or state n_nonzero to run it anyway"
            )


def _on_lines_or_planes(atoms: Atoms, pursuit: Solution, k: int) -> bool:
    """Whether a third atom has only noise left to fit, and the spectrum ends by 2k dimensions.

    There a sample needs one or two others, too few to hold its cluster's graph together.
    """
    if atoms.exact.shape[1] <= 3:  # No room for anything else.
        return True
    residuals = pursuit.history["residual"]
    after_two, after_three = residuals[:2][-1], residuals[-1]
    if after_two > max(2 * after_three, 1e-6):
        return False
    some = atoms.exact[:: 1 + len(atoms) // (10 * k + 300)]
    spectrum = np.r_[energies(some), 0][: 2 * k + 1]
    # Non-negative data has a first gap of its own, after its mean.
    return bool((spectrum[1:-1] > 10 * spectrum[2:]).any())
