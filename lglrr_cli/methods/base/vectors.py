"""The base of the methods that cluster vectors."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.features import Features
from lglrr_cli.linalg import largest_magnitude, squared_lengths, unit_rows
from lglrr_cli.methods.base.clusterer import NO_FEATURES, Clusterer
from lglrr_cli.methods.base.stages import Stage, kept_as
from lglrr_cli.prediction.reference import Geometry, Reference
from lglrr_cli.prediction.views import View
from lglrr_cli.samples import Samples
from lglrr_cli.solvers.atoms import as_atoms
from lglrr_cli.solvers.row_space import row_space
from lglrr_cli.support.words import listing

# The range of the dense solvers' weights: within it, their ratios cannot overflow in float32.
LEAST, MOST = 1e-12, 1e12
# Where the dense and the sparse solvers start. A sweep computes them once.
ROW_SPACE = Stage("row space", row_space, ("vectors",))
ATOMS = Stage("atoms", as_atoms, ("vectors",))


@dataclass(eq=False, repr=False, kw_only=True)
class VectorClusterer(Clusterer):
    """Takes `(n_samples, n_features)`. Its stages start with `vector_stage`."""

    # How `predict` compares vectors.
    geometry: ClassVar[Geometry] = "angle"
    # Whether a sample and its multiple represent each other to the exclusion of the rest.
    isolates_multiples: ClassVar[bool] = False
    # What it needs of sparse input: only the stored entries, the Gram matrix, or a dense copy.
    sparse_form: ClassVar[Literal["entries", "gram", "dense"]] = "dense"
    # The defaults of its parameters that are in the data's units, for samples of unit length.
    unit_weights: ClassVar[dict[str, float]] = {}

    normalize: bool = True
    """Scale each sample to unit length."""

    def resolved(self) -> Self:
        checked = super().resolved()
        is_stated = any(getattr(checked, name) is not None for name in self.unit_weights)
        return replace(checked, **checked.weights()) if checked.normalize or is_stated else checked

    def weights(self) -> dict[str, Any]:
        """The parameters that are in the data's units, as stated or by default."""
        stated = self.values_of(*self.unit_weights)
        return self.unit_weights | {name: v for name, v in stated.items() if v is not None}

    def vector_stage(self) -> Stage:
        settings = {"normalize": self.normalize, "keep_sparse": self.sparse_form != "dense"}
        # Affine subspaces miss the origin, so angles there say little.
        geometry = "distance" if getattr(self, "affine", False) else self.geometry
        compare = partial(_references, geometry, View(unit=self.normalize))
        return Stage(
            "vectors",
            as_vectors,
            ("samples",),
            settings,
            fitted=kept_as("reference_"),
            references=compare,
        )

    def weighted_vector_stages(self) -> list[Stage]:
        """To "vectors" in the weights' units: if none is stated, of unit length on average."""
        if self.normalize or any(getattr(self, name) is not None for name in self.unit_weights):
            return [self.vector_stage()]
        unscaled = replace(self.vector_stage(), name="unscaled")
        return [unscaled, Stage("vectors", _at_unit_scale, ("unscaled",))]

    def keeps_zeros(self) -> bool:
        return self.geometry != "angle" and not self.normalize

    def size_if_sparse(self, n_samples: int, sample_size: int, n_bytes: int) -> int:
        stored = 1 + n_bytes // (8 * n_samples)
        if self.sparse_form == "entries":  # The means of k-means are dense.
            return stored + self.expected_clusters(n_samples) * sample_size // n_samples
        if self.sparse_form == "gram":
            return min(sample_size, stored + 2 * n_samples)
        return sample_size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def chain(self, features: Features = NO_FEATURES) -> list[Stage]:
        *stages, labels = super().chain(features)
        if self.isolates_multiples and self.normalize and self.merge_duplicates:
            settings = self.values_of("n_clusters")
            stages.append(Stage("no multiples", _refuse_multiples, ("vectors",), settings))
        return [*stages, labels]


def as_vectors(samples: Samples, normalize: bool, keep_sparse: bool = False) -> Matrix:
    """A row for each sample, in float64. Sparse samples are made dense unless `keep_sparse`."""
    vectors: Matrix = samples.data
    if not samples.is_sparse:
        vectors = np.array(vectors, dtype=np.float64).reshape(len(samples), -1)
    else:
        vectors = vectors.copy() if keep_sparse else samples.dense().data
    if not normalize:
        return vectors
    if vectors.shape[1] == 1:
        raise InputError(
            "at unit length, samples with n_features=1 keep only their sign; check how the data "
            "was read, or use kmeans with normalize off"
        )
    # Missing entries, which a plug-in may take, stay so, and the others get unit length.
    missing = np.isnan(_values(vectors)).nonzero()
    _values(vectors)[missing] = 0
    vectors = unit_rows(vectors)
    _values(vectors)[missing] = np.nan
    if zeros := [samples.names[i] for i in np.flatnonzero(squared_lengths(vectors) == 0)]:
        raise InputError(
            f"the features turn samples {listing(zeros)} into zeros, which have no direction; "
            "remove those samples or change the features"
        )
    return vectors


def _values(vectors: Matrix) -> Floats:
    return vectors.data if sparse.issparse(vectors) else vectors


def _references(geometry: Geometry, view: View, vectors: Matrix, labels: Ints) -> list[Reference]:
    """None where entries are missing, as only a plug-in knows how to compare such samples."""
    is_whole = not np.isnan(_values(vectors)).any()
    return [Reference(vectors, labels, geometry, view)] if is_whole else []


def _at_unit_scale(vectors: Matrix) -> Matrix:
    """`vectors` over the root of their mean squared length."""
    scaled = vectors / (largest_magnitude(vectors) or 1)
    return scaled / (np.sqrt((scaled * scaled).sum() / scaled.shape[0]) or 1)


def _refuse_multiples(unit_vectors: Matrix, n_clusters: int) -> None:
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
