"""The base of the methods that cluster vectors."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.multiples import refuse_multiples
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Samples


@dataclass(eq=False, repr=False, kw_only=True)
class VectorClusterer(Clusterer):
    """Takes `(n_samples, n_features)`. Its stages start with `vector_stage`."""

    # Whether a sample and its multiple represent each other to the exclusion of the rest.
    isolates_multiples: ClassVar[bool] = False

    normalize: bool = True
    """Scale each sample to unit length."""

    def vector_stage(self) -> Stage:
        return Stage("vectors", as_vectors, ("samples",), {"normalize": self.normalize})

    def _refuse_arbitrary(self, outputs: dict[str, Any]) -> None:
        if self.isolates_multiples and self.normalize and self.merge_duplicates:
            refuse_multiples(outputs["vectors"], self.n_clusters)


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


def near_unit_scale(vectors: Floats) -> Floats:
    """`vectors` times a power of two, which is exact, so that distances stay within range."""
    return np.ldexp(vectors, -np.frexp(max(vectors.max(), -vectors.min()))[1])
