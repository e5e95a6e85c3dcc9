"""Texture histograms that do not change when the image turns."""

from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import FrameFeature
from lglrr_cli.parameters import allowed, documented
from lglrr_cli.samples import Kind, Shape
from lglrr_cli.support.tiles import slices

# So that the working copies fit in the processor's cache.
_PIXELS_AT_ONCE = 2**15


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
        (n_bins,) = self.frame_shape_after(min(map(np.shape, frames), key=min))
        counts = []
        for (height, width), group in groupby(frames, np.shape):
            alike = list(group)
            for part in slices(len(alike), _PIXELS_AT_ONCE // (height * width)):
                codes = _pattern_codes(np.array(alike[part], float), self.points, self.radius)
                counts += [np.bincount(one.ravel(), minlength=n_bins) for one in codes]
        return counts / np.sum(counts, axis=1, keepdims=True)

    def frame_shape_after(self, shape: Shape) -> Shape:
        if len(shape) != 2 or min(shape) <= 2 * self.radius:
            raise InputError(
                f"lbp needs images of over {2 * self.radius} pixels a side, not of shape {shape}; "
                "put it before features that give vectors, or lower its radius"
            )
        return (self.points + 2,)


def _pattern_codes(images: Floats, points: int, radius: int) -> Array:
    """For each pixel whose circle lies in the image, how many of its points are no darker.

    A circle with more than one arc of such points is not uniform, and gets `points + 1`.
    """
    rows, columns = (np.arange(radius, length - radius) for length in images.shape[1:])
    centres = images[:, radius:-radius, radius:-radius]
    angles = 2 * np.pi * np.arange(points) / points
    # Rounding puts the points on the axes exactly on pixels.
    offsets = np.round(radius * np.column_stack([-np.sin(angles), np.cos(angles)]), 5)
    is_bright = np.stack(
        [_bilinear(images, rows + down, columns + right) >= centres for down, right in offsets]
    )
    changes = (is_bright[1:] != is_bright[:-1]).sum(axis=0, dtype=np.uint8)
    return np.where(changes <= 2, is_bright.sum(axis=0, dtype=np.uint8), points + 1)


def _bilinear(images: Floats, rows: Floats, columns: Floats) -> Floats:
    """The images at these rows and columns, both of which rise in steps of one."""
    (above, below), (left, right) = _bracketing(rows), _bracketing(columns)
    down, across = (rows % 1)[:, None], columns % 1
    mixed = (1 - across) * images[:, :, left] + across * images[:, :, right]
    return (1 - down) * mixed[:, above] + down * mixed[:, below]


def _bracketing(places: Floats) -> tuple[slice, slice]:
    before, after = floor(places[0]), ceil(places[0])
    return slice(before, before + len(places)), slice(after, after + len(places))
