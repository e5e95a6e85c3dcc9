"""Bringing the columns of a table to one scale."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.features.base import SAME_KIND, FrameFeature, as_rows
from lglrr_cli.linalg import column_moments
from lglrr_cli.parameters import documented
from lglrr_cli.samples import Samples


@documented
@dataclass(eq=False, repr=False)
class ZScore(FrameFeature):
    """Bring each column or pixel to zero mean and unit variance. A constant one becomes zeros."""

    gives = SAME_KIND
    requires_fit = True
    keeps_columns = True

    mean_: Floats = field(init=False)
    """Each column's mean; for sets, over all their frames."""
    scale_: Floats = field(init=False)
    """Its standard deviation, or 0 if it is constant."""

    def learn(self, samples: Samples) -> None:
        rows = as_rows(np.concatenate(samples.data) if samples.kind == "sets" else samples.data)
        self.mean_, self.scale_ = column_moments(rows)

    def apply_to_frames(self, frames: Any) -> Array:
        rows = as_rows(frames)
        rows -= self.mean_
        rows /= np.where(self.scale_ > 0, self.scale_, np.inf)
        return rows.reshape(np.shape(frames))
