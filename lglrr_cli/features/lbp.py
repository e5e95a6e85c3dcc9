"""Texture histograms that do not change when the image turns."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import FrameFeature
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.samples import Kind, Shape


@documented
@dataclass(eq=False, repr=False)
class LBP(FrameFeature):
    """The shares of the rotation-invariant uniform local binary patterns in each image or frame."""

    gives: ClassVar[dict[Kind, Kind]] = {"images": "vectors", "sets": "sets"}
    any_size = True

    radius: Annotated[int, allowed(ge=1, grid=(1, 2, 3))] = 2
    """The radius, in pixels, of the circle round each pixel."""
    points: Annotated[int, allowed(ge=4, le=64, grid=(8, 16, 24))] = 16
    """The number of points on that circle."""

    def apply_to_frames(self, frames: Any) -> Array:
        from skimage.feature import local_binary_pattern

        (n_bins,) = self.frame_shape_after(min(map(np.shape, frames), key=min))
        inside = np.s_[self.radius : -self.radius]  # Nearer the edge, the circle leaves the image.
        counts = np.empty((len(frames), n_bins))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Applying `local_binary_pattern` to floating-point")
            for row, image in zip(counts, frames, strict=True):
                codes = local_binary_pattern(np.array(image), self.points, self.radius, "uniform")
                row[:] = np.bincount(codes[inside, inside].astype(int).ravel(), minlength=n_bins)
        return counts / counts.sum(axis=1, keepdims=True)

    def frame_shape_after(self, shape: Shape) -> Shape:
        if len(shape) != 2 or min(shape) <= 2 * self.radius:
            raise InputError(
                f"lbp needs images of over {2 * self.radius} pixels a side, not of shape {shape}; "
                "put it before features that give vectors, or lower its radius"
            )
        return (self.points + 2,)
