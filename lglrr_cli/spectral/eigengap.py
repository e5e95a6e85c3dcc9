"""The number of clusters that an affinity's spectrum suggests.

A graph of k separate clusters has k zero eigenvalues in its normalised Laplacian. With weak links
between the clusters those stay small, and a gap follows them (von Luxburg, 2007, section 8.3).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.graphs import component_numbers
from lglrr_cli.spectral.eigenvectors import leading_eigenpairs

MOST_CLUSTERS = 50
_SMALLEST_CLUSTER = 3
# Added to each eigenvalue, so that the step from zero to nearly zero is not a large ratio.
_FLOOR = 0.1
# A best gap must be this many times the next to stand out.
_CLEAR_LEAD = 1.5


@dataclass(frozen=True)
class Eigengap:
    """The Laplacian's smallest `eigenvalues`, in rising order."""

    eigenvalues: Floats

    @property
    def gaps(self) -> Floats:
        """At index k, the logarithm of the ratio between floored eigenvalues k + 1 and k."""
        return np.r_[0, 0, np.diff(np.log(self.eigenvalues[1:] + _FLOOR))]

    @property
    def candidates(self) -> Ints:
        """The numbers of clusters from 2 on, the likeliest first."""
        return 2 + np.argsort(-self.gaps[2:], kind="stable")

    @property
    def n_clusters(self) -> int:
        return int(self.candidates[0])

    @property
    def is_clear(self) -> bool:
        best, *others = self.gaps[self.candidates]
        return bool(best > _CLEAR_LEAD * max(others, default=0))

    def evidence(self) -> list[str]:
        shown = self.eigenvalues[: max(self.n_clusters + 3, 8)]
        values = [f"{value:.3f}" for value in shown]
        values.insert(self.n_clusters, "|")
        rivals = [f"k={k} ({self.gaps[k]:.2f})" for k in self.candidates[:3]]
        return [
            f"smallest Laplacian eigenvalues: {' '.join(values)}",
            f"largest relative gaps for k from 2 to {len(self.gaps) - 1}: {', '.join(rivals)}",
        ]


def find_eigengap(affinity: Matrix, seed: int = 0) -> Eigengap:
    """The spectrum of a dense or sparse affinity, without strays, which would count as clusters."""
    component = component_numbers(affinity)
    sizes = np.bincount(component)
    kept = np.flatnonzero(sizes[component] >= _SMALLEST_CLUSTER)
    most = min(MOST_CLUSTERS, len(kept) // _SMALLEST_CLUSTER)
    if most < 2:
        raise InputError("too few samples are linked for an eigengap; give the number of clusters")
    if (groups := np.count_nonzero(sizes >= _SMALLEST_CLUSTER)) > most:
        raise InputError(
            f"the samples fall into {groups} separate groups, and the eigengap looks for at most "
            f"{MOST_CLUSTERS}; give the number of clusters"
        )
    graph = affinity[kept][:, kept]
    scale = sparse.diags_array(1 / np.sqrt(graph.sum(axis=1)))
    values, _ = leading_eigenpairs(scale @ graph @ scale, most + 1, seed)
    return Eigengap(np.maximum(1 - values, 0))
