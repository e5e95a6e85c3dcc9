"""Doubly stochastic subspace clustering (Lim, Vidal and Haeffele, 2020)."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from lglrr_cli.methods.graph import SelfExpressiveClusterer
from lglrr_cli.methods.lsr import LSR, Ridge
from lglrr_cli.methods.stages import Stage
from lglrr_cli.methods.vectors import VectorClusterer
from lglrr_cli.parameters import about
from lglrr_cli.solvers.lsr import smaller_gram, solve_truncated_lsr


@dataclass(eq=False, repr=False, kw_only=True)
class DSSC(VectorClusterer, SelfExpressiveClusterer):
    """Maximises `<|C|, A> - eta/2 ||A||^2` over doubly stochastic A, where C is LSR1's.

    C is kept only at its largest entries, which are the ones that A can use.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "doubly_stochastic", "eta": 0.05}
    cure_for_zeros: ClassVar[str] = LSR.cure_for_zeros

    lam: Ridge = 1.0
    n_nonzero: Annotated[int, about("the largest coefficients kept for each sample", ge=1)] = 64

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
        return 8 * (n_samples * (3 * sample_size + entries) + 3 * min(n_samples, sample_size) ** 2)
