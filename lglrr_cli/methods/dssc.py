"""Doubly stochastic subspace clustering (Lim, Vidal and Haeffele, 2020)."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

from lglrr_cli.arrays import Matrix
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer, coefficient_affinity
from lglrr_cli.methods.lsr import LSR, Ridge
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import VectorClusterer
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.lsr import smaller_gram, solve_truncated_lsr
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.spectral.affinities import affinity_memory


@dataclass(eq=False, repr=False, kw_only=True)
class DSSC(VectorClusterer, SelfExpressiveClusterer):
    """Maximises `<|C|, A> - eta/2 ||A||^2` over doubly stochastic A, where C is LSR1's.

    C is kept only at its largest entries, which are the ones that A can use. By default eta is
    `1 / sqrt(samples a cluster)`, as a small cluster falls apart in a sparser A.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "doubly_stochastic"}
    cure_for_zeros: ClassVar[str] = LSR.cure_for_zeros

    lam: Ridge = 0.5
    """The weight of the ridge."""
    n_nonzero: Annotated[int, allowed(ge=1)] = 64
    """The largest coefficients kept for each sample."""

    def resolved(self) -> Self:
        checked = super().resolved()
        return checked if self.eta else replace(checked, eta=None)

    def graph_stages(self) -> list[Stage]:
        if self.eta or self.affinity != "doubly_stochastic":
            return super().graph_stages()
        size = {"n_clusters": self.n_clusters}
        return [Stage("affinity", _default_affinity, ("coefficients",), size), self.label_stage()]

    def stages(self) -> list[Stage]:
        model = {"lam": self.lam, "n_nonzero": self.n_nonzero}
        return [
            self.vector_stage(),
            Stage("gram", smaller_gram, ("vectors",)),
            Stage("coefficients", solve_truncated_lsr, ("vectors", "gram"), model, tiled=True),
            *self.graph_stages(),
        ]

    def memory(self, n_samples: int, sample_size: int) -> int:
        entries = 30 * min(self.n_nonzero, n_samples) + 10 * self.n_clusters + 1000
        numbers = n_samples * (3 * sample_size + entries) + 3 * min(n_samples, sample_size) ** 2
        return 8 * numbers + affinity_memory(self.affinity, n_samples, dense=False)


def _default_affinity(solution: Solution, n_clusters: int) -> Matrix:
    eta = (n_clusters / solution.coef.shape[0]) ** 0.5
    return coefficient_affinity(solution, DSSC.cure_for_zeros, kind="doubly_stochastic", eta=eta)
