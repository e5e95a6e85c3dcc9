"""Sparse subspace clustering by orthogonal matching pursuit (You, Robinson and Vidal, 2016)."""

from dataclasses import dataclass
from typing import Annotated

from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.methods.base.vectors import ATOMS, VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.atoms import Atoms, gram_bytes
from lglrr_cli.solvers.omp import solve_omp
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.spectral.affinities import affinity_memory
from lglrr_cli.support.tiles import Map

_PURSUITS_IF_CROWDED = 7
# A row is as good as a single link if one coefficient has this share of its mass.
_DOMINANCE = 0.8


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SSCOMP(VectorClusterer, SelfExpressiveClusterer):
    """Greedily minimise each `||x_i - c X||` over c with `c_i = 0` and `n_nonzero` entries."""

    cure_for_zeros = "no sample is correlated with another; change the features"
    isolates_multiples = True
    sparse_form = "gram"

    n_nonzero: Annotated[int, allowed(ge=1, grid=(2, 3, 5, 10))] = 3
    """The most samples that one pursuit takes."""
    n_pursuits: Annotated[int | None, allowed(ge=1, grid=(1, 3, 7, 10))] = None
    """The most pursuits to average for a sample with others close by; by default 7 if one
    coefficient dominates most rows, and else 1."""
    tol: Annotated[float, allowed(gt=0, lt=1)] = 1e-6
    """The residual, as a share of the sample's length, that is enough."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_nonzero", "tol", "n_pursuits")
        solver = solver_stage(_solve, ("atoms",), settings, tiled=True)
        return [self.vector_stage(), ATOMS, solver, *self.graph_stages()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        n_atoms = min(self.n_nonzero * (self.n_pursuits or 1), n_samples)
        entries = 20 * n_atoms + 10 * self.expected_clusters(n_samples) + 1000
        tiles = 8 * n_samples * (4 * sample_size + entries)
        gram = gram_bytes(n_samples, sample_size, itemsize=4)
        return tiles + gram + affinity_memory(self.affinity, n_samples, dense=False)


def _solve(atoms: Atoms, n_nonzero: int, tol: float, n_pursuits: int | None, map: Map) -> Solution:
    """By default repeats pursuits where single links are all that holds a cluster together."""
    solution = solve_omp(atoms, n_nonzero, tol, n_pursuits or 1, map)
    magnitudes = abs(solution.coef)
    dominated = magnitudes.max(axis=1).toarray().ravel() > _DOMINANCE * magnitudes.sum(axis=1)
    if n_pursuits or dominated.mean() <= 0.5:
        return solution
    return solve_omp(atoms, n_nonzero, tol, _PURSUITS_IF_CROWDED, map)
