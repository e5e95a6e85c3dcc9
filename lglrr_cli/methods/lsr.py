"""Least squares regression (Lu, Min, Zhao, Zhu, Huang and Yan, 2012)."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import VectorClusterer
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.lsr import smaller_gram, solve_lsr
from lglrr_cli.spectral.affinities import affinity_memory

Ridge = Annotated[float, allowed(gt=0, grid=(0.01, 0.1, 1.0, 10.0))]


@dataclass(eq=False, repr=False, kw_only=True)
class LSR(VectorClusterer, SelfExpressiveClusterer):
    """Minimises `||X - CX||^2 + lambda ||C||^2`, in variant 1 with a zero diagonal."""

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "symmetric"}
    cure_for_zeros: ClassVar[str] = "lower lambda, unless the samples are mutually orthogonal"

    lam: Ridge = 0.1
    """The weight of the ridge."""
    variant: Annotated[Literal[1, 2], allowed(grid=(1, 2))] = 1
    """1 bars each sample from its own representation."""

    def stages(self) -> list[Stage]:
        model = {"lam": self.lam, "variant": self.variant}
        return [
            self.vector_stage(),
            Stage("gram", smaller_gram, ("vectors",)),
            Stage("coefficients", solve_lsr, ("vectors", "gram"), model),
            *self.graph_stages(),
        ]

    def memory(self, n_samples: int, sample_size: int) -> int:
        solver = 8 * n_samples * (6 * n_samples + 3 * sample_size)
        return solver + affinity_memory(self.affinity, n_samples, dense=True)
