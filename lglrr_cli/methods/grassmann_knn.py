"""The baseline that shows what LGLRR's weights add to its neighbours."""

from dataclasses import dataclass

from lglrr_cli.geometry.neighbour_graph import neighbour_graph
from lglrr_cli.methods.graph import GraphClusterer
from lglrr_cli.methods.local import NeighbourClusterer
from lglrr_cli.methods.stages import Stage


@dataclass(eq=False, repr=False, kw_only=True)
class GrassmannKNN(NeighbourClusterer, GraphClusterer):
    """The normalised cut of the graph of each set's C geodesic neighbours."""

    def stages(self) -> list[Stage]:
        graph = Stage("affinity", neighbour_graph, ("neighbours",))
        return [*self.neighbour_stages(), graph, self.label_stage()]
