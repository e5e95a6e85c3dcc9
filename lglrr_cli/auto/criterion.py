"""How good any labels are without the truth, by the measure with which `auto` ranks its cuts."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from lglrr_cli.arrays import Ints, Matrix
from lglrr_cli.auto.links import link
from lglrr_cli.auto.survey import survey
from lglrr_cli.neighbours.graphs import neighbour_graph
from lglrr_cli.pairwise import closeness
from lglrr_cli.samples import Samples, as_csr
from lglrr_cli.spectral.cuts import Spectrum, best_cut, measured
from lglrr_cli.support.tiles import Map

_GRAPHS, _LINKS = 8, 7


@dataclass(frozen=True)
class Criterion:
    """Graphs of some data, and the mean cost of cutting the like graphs of noise into k."""

    k: int
    graphs: list[Matrix]
    noise_cost: float

    @classmethod
    def of(cls, points: Matrix, k: int, map: Map) -> Self:
        """For rows or bases, from the candidates that `auto` ranks first. 1 < k < len(points)."""
        found = survey(points, k, 0, map)
        best, n = found.candidates[:_GRAPHS], found.n_samples
        graphs = []
        for scaling in dict.fromkeys(one.scaling for one in best):
            ways = [one.way for one in best if one.scaling == scaling]
            scaled = found.tables[scaling.zscore].points(scaling)
            links = link(scaled, ways, map, crowding=n / found.sample_size)
            graphs += [links[way].graph(min(_LINKS, n // k)) for way in ways]
        return cls(k, graphs, float(np.mean([one.noise_cost for one in best])))

    @classmethod
    def of_matrix(cls, samples: Samples, k: int) -> Self:
        """For affinities or distances: their strongest links, against as many random ones."""
        n, matrix = len(samples), cast(Matrix, samples.data)
        if samples.kind == "distances":
            matrix = closeness(matrix)
        count = min(_LINKS, n // k)
        others = (np.arange(n)[:, None] + np.random.default_rng(0).integers(1, n, (n, count))) % n
        noise = best_cut(Spectrum.of(neighbour_graph(others), k, 0), k, 0)
        return cls(k, [_strongest(matrix, count)], noise.cost)

    def __call__(self, labels: Ints) -> float:
        """The logarithm of how many times cleaner than noise the labels cut the graphs."""
        costs = [measured(graph, labels, self.k).cost for graph in self.graphs]
        return self.noise_cost - float(np.mean(costs))


def _strongest(matrix: Matrix, count: int) -> Matrix:
    """The graph of each row's `count` largest entries. Ties all stay, or the order would count."""
    directed = as_csr(matrix)
    for row in np.split(directed.data, directed.indptr[1:-1]):
        is_kept = row >= np.sort(row)[-count:][:1]
        row[:] = is_kept / is_kept.sum()
    return directed + directed.T
