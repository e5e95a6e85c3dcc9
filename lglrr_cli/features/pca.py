"""Projection onto principal axes."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import AS_VECTORS, FrameFeature, as_rows
from lglrr_cli.linalg import largest_magnitude, principal_axes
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
        rows /= largest_magnitude(rows) or 1  # Keeps the squares in range.
        axes, spreads = principal_axes(rows, self.components)
        # An eigenvector's sign is arbitrary, and differs between LAPACK builds.
        signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(spreads))])
        self.components_ = np.zeros((self.components, rows.shape[1]))
        self.components_[: len(spreads)] = (axes * signs * (spreads[:1] / spreads) ** self.whiten).T

    def apply_to_frames(self, frames: Any) -> Array:
        rows = as_rows(frames)
        if self.centre == "centred":
            rows -= self.mean_
        return rows @ self.components_.T

    def frame_shape_after(self, shape: Shape) -> Shape:
        return (self.components,)
