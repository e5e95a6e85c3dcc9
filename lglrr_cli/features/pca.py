"""Projection onto principal axes."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import FrameFeature, Shape, as_rows
from lglrr_cli.features.frames import AS_VECTORS
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Kind, Samples


@dataclass(eq=False, repr=False)
class PCA(FrameFeature):
    """Coordinates along the leading principal axes; for sets, the axes of all their frames.

    The default does not centre, as that would move subspaces off the origin.
    """

    gives: ClassVar[dict[Kind, Kind]] = AS_VECTORS

    components: Annotated[int, allowed(ge=1)]
    """The number of axes."""
    centre: Literal["centred", "uncentred", "mixture"] = "uncentred"
    """mixture: the axes of the centred data, applied to the uncentred."""

    def fit(self, X: Any, y: object = None) -> Self:
        rows = as_rows(X)
        if self.components > min(rows.shape):
            raise InputError(
                f"pca asks for {self.components} components, but {len(rows)} samples of "
                f"{rows.shape[1]} numbers have at most {min(rows.shape)}; ask for fewer"
            )
        self.mean_ = rows.mean(axis=0)
        if self.centre != "uncentred":
            rows -= self.mean_
        rows /= max(rows.max(), -rows.min()) or 1  # Keeps the squares in range.
        self.components_ = _principal_axes(rows, self.components)
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        rows = as_rows(X)
        if self.centre == "centred":
            rows -= self.mean_
        return rows @ self.components_.T

    def apply(self, samples: Samples) -> Array | list[Array]:
        self.fit(np.concatenate(samples.data) if samples.kind == "sets" else samples.data)
        return super().apply(samples)

    def frame_shape_after(self, shape: Shape) -> Shape:
        return (self.components,)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags


def _principal_axes(rows: Floats, count: int) -> Floats:
    """The leading right singular vectors as rows, from the smaller Gram matrix; zeros past rank."""
    wide = len(rows) < rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    values, vectors = eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))
    values, vectors = values[::-1], vectors[:, ::-1].T
    real = values > values[0] * len(gram) * np.finfo(float).eps
    axes = np.zeros((count, rows.shape[1]))
    axes[real] = vectors[real] @ rows / np.sqrt(values[real, None]) if wide else vectors[real]
    # An eigenvector's sign is arbitrary, and differs between LAPACK builds.
    return axes * np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])[:, None]
