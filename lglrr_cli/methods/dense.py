"""The base of the methods that iterate on a dense n x n matrix of coefficients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from lglrr_cli.arrays import Floats
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import VectorClusterer
from lglrr_cli.solvers.row_space import RowSpace, row_space
from lglrr_cli.spectral.affinities import affinity_memory

# The range of the penalties' weights: within it, their ratios cannot overflow in float32.
LEAST, MOST = 1e-12, 1e12


@dataclass(eq=False, repr=False, kw_only=True)
class DenseClusterer(VectorClusterer, SelfExpressiveClusterer):
    """Its solver starts from the "row space" stage, which a sweep computes once."""

    isolates_multiples: ClassVar[bool] = True

    def memory(self, n_samples: int, sample_size: int) -> int:
        solver = 8 * n_samples * (8 * n_samples + 5 * sample_size)
        return solver + affinity_memory(self.affinity, n_samples, dense=True)

    def stages_around(
        self, *solving: Stage, decompose: Callable[[Floats], RowSpace] = row_space
    ) -> list[Stage]:
        decomposition = Stage("row space", decompose, ("vectors",))
        return [self.vector_stage(), decomposition, *solving, *self.graph_stages()]

    def values_of(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}
