"""Coefficients by ridge regression, which has a closed form."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from lglrr_cli.arrays import Matrix
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer, affinity_stage, as_affinity
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.methods.base.vectors import VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.lsr import smaller_gram, solve_lsr, solve_truncated_lsr
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.spectral.affinities import affinity_memory

Ridge = Annotated[float | None, allowed(gt=0, grid=(0.01, 0.1, 1.0, 10.0))]
_GRAM = Stage("gram", smaller_gram, ("vectors",))


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class LSR(VectorClusterer, SelfExpressiveClusterer):
    """Minimise `||X - CX||^2 + lambda ||C||^2`, in variant 1 with a zero diagonal.

    Least squares regression: Lu, Min, Zhao, Zhu, Huang and Yan, 2012.
    """

    unit_weights: ClassVar[dict[str, float]] = {"lam": 0.1}
    cure_for_zeros = "lower lambda, unless the samples are mutually orthogonal"
    sparse_form = "gram"

    lam: Ridge = None
    """The weight of the ridge; by default 0.1, for samples of unit length."""
    variant: Annotated[Literal[1, 2], allowed(grid=(1, 2))] = 1
    """1 bars each sample from its own representation."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("variant") | self.weights()
        solver = solver_stage(solve_lsr, ("vectors", "gram"), settings)
        return [*self.weighted_vector_stages(), _GRAM, solver, *self.graph_stages()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        solver = 8 * n_samples * (6 * n_samples + 3 * sample_size)
        return solver + affinity_memory(self.affinity, n_samples, dense=True)


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class DSSC(VectorClusterer, SelfExpressiveClusterer):
    """Maximise `<|C|, A> - eta/2 ||A||^2` over doubly stochastic A, where C is LSR1's.

    C is kept only at its largest entries, which are the ones that A can use. By default eta is
    `1 / sqrt(samples a cluster)`, as a small cluster falls apart in a sparser A.
    Doubly stochastic subspace clustering: Lim, Vidal and Haeffele, 2020.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "doubly_stochastic", "eta": None}
    unit_weights: ClassVar[dict[str, float]] = {"lam": 0.5}
    cure_for_zeros = LSR.cure_for_zeros
    sparse_form = "gram"

    lam: Ridge = None
    """The weight of the ridge; by default 0.5, for samples of unit length."""
    n_nonzero: Annotated[int, allowed(ge=1)] = 64
    """The largest coefficients kept for each sample."""

    def stages(self) -> list[Stage]:
        settings = self.values_of("n_nonzero") | self.weights()
        solver = solver_stage(solve_truncated_lsr, ("vectors", "gram"), settings, tiled=True)
        return [*self.weighted_vector_stages(), _GRAM, solver, *self.graph_stages()]

    def graph_stages(self) -> list[Stage]:
        if self.eta or self.affinity != "doubly_stochastic":
            return super().graph_stages()
        graph = affinity_stage(_default_affinity, "coefficients", n_clusters=self.n_clusters)
        return [graph, self.cut_stage()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        kept = min(self.n_nonzero, n_samples)
        entries = 30 * kept + 10 * self.expected_clusters(n_samples) + 1000
        numbers = n_samples * (3 * sample_size + entries) + 3 * min(n_samples, sample_size) ** 2
        return 8 * numbers + affinity_memory(self.affinity, n_samples, dense=False)


def _default_affinity(solution: Solution, n_clusters: int) -> Matrix:
    eta = (n_clusters / solution.coef.shape[0]) ** 0.5
    return as_affinity(solution, DSSC.cure_for_zeros, kind="doubly_stochastic", eta=eta)
