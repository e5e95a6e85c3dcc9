"""Projection onto principal axes."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from scipy.linalg import eigh

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import AS_VECTORS, FrameFeature, as_rows
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.samples import Samples, Shape


@documented
@dataclass(eq=False, repr=False)
class PCA(FrameFeature):
    """Coordinates along the leading principal axes; for sets, the axes of all their frames.

    The default does not centre, as that would move subspaces off the origin.
    """

    gives = AS_VECTORS
    requires_fit = True

    components: Annotated[int, allowed(ge=1)]
    """The number of axes."""
    centre: Literal["centred", "uncentred", "mixture"] = "uncentred"
    """Whether the mean is removed; mixture applies the centred data's axes to the uncentred."""
    whiten: Annotated[float, allowed(ge=0, le=1)] = 0.0
    """Each coordinate is divided by this power of its spread, as a share of the first one's."""
    mean_: Floats = field(init=False)
    """The mean vector, image or frame, as a row."""
    components_: Floats = field(init=False)
    """The axes, as rows, lengthened by any whitening. Those past the data's rank are zero."""

    def learn(self, samples: Samples) -> None:
        rows = as_rows(np.concatenate(samples.data) if samples.kind == "sets" else samples.data)
        if self.components > min(rows.shape):
            raise InputError(
                f"pca asks for {self.components} components, but the data has at most "
                f"{min(rows.shape)} (n_samples={len(rows)}, n_features={rows.shape[1]}); "
                "ask for fewer"
            )
        self.mean_ = rows.mean(axis=0)
        if self.centre != "uncentred":
            rows -= self.mean_
        rows /= max(rows.max(), -rows.min()) or 1  # Keeps the squares in range.
        self.components_ = _principal_axes(rows, self.components)
        if self.whiten:
            spreads = np.linalg.norm(rows @ self.components_.T, axis=0)
            real = spreads > 0
            self.components_[real] *= (spreads[0] / spreads[real, None]) ** self.whiten

    def apply_to_frames(self, frames: Any) -> Array:
        rows = as_rows(frames)
        if self.centre == "centred":
            rows -= self.mean_
        return rows @ self.components_.T

    def frame_shape_after(self, shape: Shape) -> Shape:
        return (self.components,)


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
