"""The baseline that shows what LGLRR's weights add to its neighbours."""

from dataclasses import dataclass

from lglrr_cli.geometry.graphs import neighbour_graph
from lglrr_cli.methods.base.graph import GraphClusterer
from lglrr_cli.methods.local import NeighbourClusterer
from lglrr_cli.methods.base.stages import Stage


@dataclass(eq=False, repr=False, kw_only=True)
class GrassmannKNN(NeighbourClusterer, GraphClusterer):
    """The normalised cut of the graph of each set's C geodesic neighbours."""

    def stages(self) -> list[Stage]:
        graph = Stage("affinity", neighbour_graph, ("neighbours",))
        return [*self.neighbour_stages(), graph, self.label_stage()]
