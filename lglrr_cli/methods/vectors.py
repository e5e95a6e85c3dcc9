"""The base of the methods that cluster vectors."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from lglrr_cli.arrays import Floats
from lglrr_cli.errors import InputError, listing
from lglrr_cli.methods.base import Clusterer
from lglrr_cli.methods.stages import Stage
from lglrr_cli.parameters import about
from lglrr_cli.samples import Samples


@dataclass(eq=False, repr=False, kw_only=True)
class VectorClusterer(Clusterer):
    """Takes `(n_samples, n_features)`. Its stages start with `vector_stage`."""

    normalize: Annotated[bool, about("scale each sample to unit length")] = True

    def vector_stage(self) -> Stage:
        return Stage("vectors", as_vectors, ("samples",), {"normalize": self.normalize})


def as_vectors(samples: Samples, normalize: bool) -> Floats:
    vectors = np.array(samples.data, dtype=np.float64).reshape(len(samples), -1)
    if not normalize:
        return vectors
    peaks = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
    if zeros := [samples.names[i] for i in np.flatnonzero(peaks == 0)]:
        raise InputError(
            f"the features turn samples {listing(zeros)} into zeros, which have no direction; "
            "remove those samples or change the features"
        )
    vectors /= peaks[:, None]  # Squares of very large or small numbers would overflow.
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors
