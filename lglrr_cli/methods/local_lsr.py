"""Least squares regression on neighbours alone, for very many samples."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.linalg import unit_rows
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.neighbours import check_count
from lglrr_cli.methods.base.stages import Stage, solver_stage
from lglrr_cli.methods.base.vectors import VectorClusterer
from lglrr_cli.methods.lsr import LSR, Ridge
from lglrr_cli.neighbours.graphs import component_numbers, on_neighbours
from lglrr_cli.neighbours.search import Neighbours, NeighbourSearch, Search
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.local_lsr import local_ridges
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.spectral.affinities import affinity_memory
from lglrr_cli.support.tiles import Map

_NEIGHBOURS, _KEPT = 32, 5
_AXES_SEARCHED, _PROBES = 64, 8
# The share of the samples that a graph's k largest parts must hold.
_HELD_TOGETHER = 0.99


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class LocalLSR(VectorClusterer, SelfExpressiveClusterer):
    """Minimise `||x - c X||^2 + lambda ||c||^2` for each sample, over its nearest in angle alone.

    The largest coefficients are kept. Signs do not count, and time and memory are about linear.
    """

    affinity_defaults: ClassVar[dict[str, Any]] = {"affinity": "unit_rows"}
    unit_weights: ClassVar[dict[str, float]] = {"lam": 0.1}
    cure_for_zeros = LSR.cure_for_zeros

    lam: Ridge = None
    """The weight of the ridge; by default 0.1, for samples of unit length."""
    n_neighbors: Annotated[int | None, allowed(ge=1, grid=(16, 32, 64))] = None
    """The samples that may represent each one; by default 32."""
    n_nonzero: Annotated[int | None, allowed(ge=1, grid=(3, 5, 10))] = None
    """The largest coefficients kept for each sample; by default 5, or more if the graph would
    fall into too many parts."""
    search: Search = "auto"
    """How neighbours are found; auto is exact up to 10,000 samples."""
    spare_eigenvectors: Annotated[int, allowed(ge=0, le=20)] = 3
    """The cut tries up to so many more eigenvectors than clusters, and keeps the cleanest."""

    search_: str = field(init=False)
    """Whether the neighbours were exact or approximate."""
    recall_: float = field(init=False)
    """The share of the true neighbours that were found, on a sample."""

    def stages(self) -> list[Stage]:
        searching = self.values_of("n_neighbors", "search", "random_state")
        keeping = {"n_nonzero": self.n_nonzero, "k": None if self.n_nonzero else self.n_clusters}
        graph, cut = self.graph_stages()
        return [
            *self.weighted_vector_stages(),
            Stage(
                "neighbours", _search, ("vectors",), searching, tiled=True, fitted=Neighbours.fitted
            ),
            Stage(
                "ridges",
                _ridges,
                ("vectors", "neighbours"),
                self.weights(),
                tiled=True,
                costly=True,
            ),
            solver_stage(_largest, ("ridges", "neighbours"), keeping),
            graph,
            replace(cut, parameters={**cut.parameters, "spare": self.spare_eigenvectors}),
        ]

    def check_sample_count(self, n_samples: int) -> None:
        super().check_sample_count(n_samples)
        check_count("n_neighbors", self.n_neighbors, n_samples)

    def memory(self, n_samples: int, sample_size: int) -> int:
        vectors = 4 * sample_size + 5 * (self.n_neighbors or _NEIGHBOURS)
        numbers = n_samples * (vectors + 6 * self.expected_clusters(n_samples) + 150)
        return 8 * numbers + 50_000_000 + affinity_memory(self.affinity, n_samples, dense=False)


def _search(
    vectors: Floats, n_neighbors: int | None, search: Search, random_state: int, map: Map
) -> Neighbours:
    directions = unit_rows(vectors)
    fitted = NeighbourSearch(directions, "sign-free", random_state, search, _PROBES, _AXES_SEARCHED)
    return fitted.among_themselves(n_neighbors or min(_NEIGHBOURS, len(vectors) - 1), map)


def _ridges(vectors: Floats, neighbours: Neighbours, lam: float, map: Map) -> Floats:
    return local_ridges(vectors, neighbours.indices, lam, map)


def _largest(
    ridges: Floats, neighbours: Neighbours, n_nonzero: int | None, k: int | None
) -> Solution:
    """On a line or plane a few links break at chance gaps, so by default they are then doubled."""
    order, count = np.argsort(-np.abs(ridges), axis=1), n_nonzero or _KEPT
    while True:
        others, weights = (
            np.take_along_axis(one, order[:, :count], 1) for one in (neighbours.indices, ridges)
        )
        coef = on_neighbours(others, weights)
        if n_nonzero or count >= order.shape[1]:
            break
        sizes = np.sort(np.bincount(component_numbers(abs(coef))))[::-1]
        if sizes[:k].sum() >= _HELD_TOGETHER * len(ridges):
            break
        count *= 2
    return Solution(coef, "closed form")
