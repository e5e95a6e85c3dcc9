"""LGLRR's sparse relative."""

from dataclasses import dataclass
from typing import Annotated

from lglrr_cli.methods.local import TangentClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.solvers.local_sparse import local_sparse


@dataclass(eq=False, repr=False, kw_only=True)
class LGSSC(TangentClusterer):
    """Minimise `1/2 sum_i ||sum_j W_ij Log_i(j)||^2 + lam ||W||_1`, under LGLRR's constraints.

    As rows sum to one, the penalty acts on negative weights alone. Once none is left, a larger
    `lam` changes nothing.
    """

    lam: Annotated[float | None, allowed(gt=0, grid=(0.001, 0.01, 0.03, 0.1, 0.3))] = None
    """The weight of the l1 norm; by default 0.03 of the median squared distance to a neighbour."""

    def stages(self) -> list[Stage]:
        solving = self.admm_stages(local_sparse)
        return [*self.tangent_stages(self.lam, 0.03), *solving, *self.graph_stages()]
