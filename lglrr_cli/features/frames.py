"""Rescaling and extending each vector, image or frame by itself."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.features.base import AS_VECTORS, SAME_KIND, FrameFeature, as_rows
from lglrr_cli.linalg import unit_rows
from lglrr_cli.parameters import documented
from lglrr_cli.samples import Shape


@documented
@dataclass(eq=False, repr=False)
class Unit(FrameFeature):
    """Scale to unit length. Zeros stay zeros."""

    gives = SAME_KIND
    keeps_columns = True

    def apply_to_frames(self, frames: Any) -> Array:
        return unit_rows(as_rows(frames)).reshape(np.shape(frames))


@documented
@dataclass(eq=False, repr=False)
class Standardize(FrameFeature):
    """Bring each image or frame to zero mean and unit variance. A constant one becomes zeros."""

    gives = SAME_KIND
    keeps_columns = True

    def apply_to_frames(self, frames: Any) -> Array:
        rows = as_rows(frames)
        # Exact for a constant row, whose mean may be off by a rounding error that would blow up.
        rows -= rows[:, :1].copy()
        rows -= rows.mean(axis=1, keepdims=True)
        return (unit_rows(rows) * np.sqrt(rows.shape[1])).reshape(np.shape(frames))


@documented
@dataclass(eq=False, repr=False)
class Ones(FrameFeature):
    """Append a coordinate of 1, which turns affine subspaces into linear ones."""

    gives = AS_VECTORS
    keeps_columns = True

    def apply_to_frames(self, frames: Any) -> Array:
        return np.column_stack([as_rows(frames), np.ones(len(frames))])

    def frame_shape_after(self, shape: Shape) -> Shape:
        return (prod(shape) + 1,)
