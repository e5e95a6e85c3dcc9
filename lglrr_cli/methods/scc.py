"""Spectral curvature clustering (Chen and Lerman, 2009)."""

from dataclasses import dataclass, field, replace
from math import ceil
from typing import Annotated, Self

import numpy as np

from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.methods.base.clusterer import MaxIter
from lglrr_cli.methods.base.stages import Stage, kept_as, solution_attributes
from lglrr_cli.methods.base.vectors import VectorClusterer
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.solvers.atoms import energies
from lglrr_cli.solvers.scc import solve_scc
from lglrr_cli.solvers.solution import Solution

# Past this, hardly any random tuple lies within one cluster.
_HIGHEST_DEFAULT_D = 9


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class SCC(VectorClusterer):
    """Seek the clusters whose samples lie nearest to a flat of dimension `d` each."""

    d: Annotated[int | None, allowed(ge=1, grid=(1, 3, 5, 9))] = None
    """The dimension of the flats; by default read from the data."""
    affine: bool | None = None
    """Let the flats miss the origin; by default only if normalize is off."""
    n_tuples: Annotated[int, allowed(ge=1)] = 100
    """The tuples drawn for each cluster in a round."""
    tol: Annotated[float, allowed(ge=0, lt=1)] = 0.01
    """The relative fall in the fitting error that earns another round."""
    max_iter: MaxIter = 50
    """The most iterations that the solver may take."""

    d_: int = field(init=False)
    """The dimension that was used."""

    def resolved(self) -> Self:
        checked = super().resolved()
        if checked.affine is None:
            return replace(checked, affine=not checked.normalize)
        return checked

    def stages(self) -> list[Stage]:
        size = self.values_of("n_clusters", "d")
        search = self.values_of("n_clusters", "affine", "n_tuples", "tol", "max_iter")
        return [
            self.vector_stage(),
            Stage("dimension", _flat_dimension, ("vectors",), size, fitted=kept_as("d_")),
            Stage(
                "flats",
                solve_scc,
                ("vectors", "dimension"),
                {**search, "seed": self.random_state},
                costly=True,
                fitted=lambda flats: solution_attributes(flats[1]),
            ),
            Stage("labels", _labels, ("flats",)),
        ]

    def memory(self, n_samples: int, sample_size: int) -> int:
        tuples = self.n_tuples * self.expected_clusters(n_samples)
        return 8 * n_samples * (5 * tuples + 4 * sample_size)


def _flat_dimension(vectors: Floats, n_clusters: int, d: int | None) -> int:
    n, n_features = vectors.shape
    highest = min(n_features - 1, n - 2)
    if highest < 1:
        raise InputError(
            "SCC needs two features and three distinct samples, but there are "
            f"n_features={n_features} and n_samples={n}; use another method"
        )
    if d is None:
        # Independent subspaces share out the data's rank among them.
        energy = energies(vectors).cumsum()
        rank = int(np.searchsorted(energy, 0.99 * energy[-1])) + 1
        return min(ceil(rank / n_clusters), _HIGHEST_DEFAULT_D, highest)
    if d > highest:
        raise InputError(
            f"d={d} needs over {d} features and {d + 1} distinct samples, but there are "
            f"{n_features} and {n}; lower d"
        )
    return d


def _labels(flats: tuple[Ints, Solution]) -> Ints:
    return flats[0]
