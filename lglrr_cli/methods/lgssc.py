"""LGLRR's sparse relative."""

from dataclasses import dataclass
from typing import Annotated

from lglrr_cli.methods.local import TangentClusterer
from lglrr_cli.methods.stages import Stage
from lglrr_cli.parameters import about
from lglrr_cli.solvers.local_models import local_sparse


@dataclass(eq=False, repr=False, kw_only=True)
class LGSSC(TangentClusterer):
    """Minimise `1/2 sum_i ||sum_j W_ij Log_i(j)||^2 + lam ||W||_1`, under LGLRR's constraints.

    As rows sum to one, the penalty acts on negative weights alone. Once none is left, which is
    typically so from `lam = 0.3`, a larger `lam` changes nothing.
    """

    lam: Annotated[
        float, about("the weight of the l1 norm", gt=0, grid=(0.001, 0.01, 0.03, 0.1, 0.3))
    ] = 0.3

    def stages(self) -> list[Stage]:
        settings = {"lam": self.lam, "tol": self.tol, "max_iter": self.max_iter}
        solve = Stage(
            "coefficients", local_sparse, ("tangents", "neighbours"), settings, tiled=True
        )
        return [*self.neighbour_stages(), self.tangent_stage(), solve, *self.graph_stages()]
