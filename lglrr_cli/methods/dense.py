"""The base of the methods that iterate on a dense n x n matrix of coefficients."""

from dataclasses import dataclass
from typing import Any, ClassVar

from lglrr_cli.methods.graph import SelfExpressiveClusterer
from lglrr_cli.methods.stages import Stage
from lglrr_cli.methods.vectors import VectorClusterer
from lglrr_cli.solvers.row_space import row_space


@dataclass(eq=False, repr=False, kw_only=True)
class DenseClusterer(VectorClusterer, SelfExpressiveClusterer):
    """Its solver starts from the "row space" stage, which a sweep computes once."""

    # How many n x n arrays of float64 a fit holds at its peak.
    square_arrays: ClassVar[int] = 9

    def memory(self, n_samples: int, sample_size: int) -> int:
        return 8 * n_samples * (self.square_arrays * n_samples + 5 * sample_size)

    def stages_around(self, *solving: Stage) -> list[Stage]:
        decomposition = Stage("row space", row_space, ("vectors",))
        return [self.vector_stage(), decomposition, *solving, *self.graph_stages()]

    def values_of(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}
