"""The base of the methods that cluster vectors."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.errors import InputError
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.base.stages import Stage, kept_as
from lglrr_cli.samples import Samples
from lglrr_cli.solvers.atoms import as_atoms
from lglrr_cli.solvers.row_space import row_space
from lglrr_cli.words import listing

# The range of the dense solvers' weights: within it, their ratios cannot overflow in float32.
LEAST, MOST = 1e-12, 1e12
# Where the dense and the sparse solvers start. A sweep computes them once.
ROW_SPACE = Stage("row space", row_space, ("vectors",))
ATOMS = Stage("atoms", as_atoms, ("vectors",))


@dataclass(eq=False, repr=False, kw_only=True)
class VectorClusterer(Clusterer):
    """Takes `(n_samples, n_features)`. Its stages start with `vector_stage`."""

    # Whether a sample and its multiple represent each other to the exclusion of the rest.
    isolates_multiples: ClassVar[bool] = False

    normalize: bool = True
    """Scale each sample to unit length."""

    def vector_stage(self) -> Stage:
        settings = self.values_of("normalize")
        return Stage("vectors", as_vectors, ("samples",), settings, fitted=kept_as("reference_"))

    def _refuse_arbitrary(self, outputs: dict[str, Any], n_clusters: int) -> None:
        if self.isolates_multiples and self.normalize and self.merge_duplicates:
            _refuse_multiples(outputs["vectors"], n_clusters)


def as_vectors(samples: Samples, normalize: bool) -> Floats:
    vectors = np.array(samples.data, dtype=np.float64).reshape(len(samples), -1)
    if not normalize:
        return vectors
    if vectors.shape[1] == 1:
        raise InputError(
            "at unit length, samples with n_features=1 keep only their sign; check how the data "
            "was read, or use kmeans with normalize off"
        )
    peaks = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
    if zeros := [samples.names[i] for i in np.flatnonzero(peaks == 0)]:
        raise InputError(
            f"the features turn samples {listing(zeros)} into zeros, which have no direction; "
            "remove those samples or change the features"
        )
    vectors /= peaks[:, None]  # Squares of very large or small numbers would overflow.
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def _refuse_multiples(unit_vectors: Floats, n_clusters: int) -> None:
    """Refuse data that is mostly small groups of multiples, and more of them than clusters.

    A sparse method represents each such sample by its own group alone, which leaves no links to
    join the groups. They are not merged as duplicates are, since a line is one such group.
    """
    n, d = unit_vectors.shape
    heights = np.sort(np.abs(unit_vectors @ np.random.default_rng(0).standard_normal(d)))
    # Wide enough for float32 input, and far below the usual distance between neighbours.
    sizes = np.diff(np.flatnonzero(np.r_[True, np.diff(heights) > min(1e-6, 0.01 / n), True]))
    small = sizes[(sizes > 1) & (sizes < max(3, np.sqrt(n / n_clusters)))]
    if len(small) > n_clusters > 1 and small.sum() > n / 2:
        raise InputError(
            f"{small.sum()} of the {n} samples are multiples of another, which cuts them off from "
            "their clusters; keep one of each, or use ensc or dssc"
        )
