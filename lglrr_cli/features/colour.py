"""How much of each colour a picture has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.features.pictures import OriginalsFeature, thumbnails
from lglrr_cli.originals import Original
from lglrr_cli.parameters import allowed, documented


@documented
@dataclass(eq=False, repr=False)
class Colour(OriginalsFeature):
    """The square roots of a colour histogram of each image or frame, which ignores its layout.

    A pixel is shared among the nearest bins, so that a slight change of colour is a slight change.
    """

    bins: Annotated[int, allowed(ge=2, le=16, grid=(4, 6, 8))] = 6
    """The levels of each of red, green and blue."""

    @property
    def width(self) -> int:  # type: ignore[override]
        return self.bins**3

    def describe(self, originals: Sequence[Original]) -> Array:
        levels = np.arange(256, dtype=np.float32)[:, None] * (self.bins - 1) / 255
        shares = np.maximum(1 - np.abs(levels - np.arange(self.bins, dtype=np.float32)), 0)
        rows = np.empty((len(originals), self.width), np.float32)
        for row, picture in zip(rows, thumbnails(originals), strict=True):
            red, green, blue = shares[picture.reshape(-1, 3).T]
            pairs = (red[:, :, None] * green[:, None]).reshape(len(red), -1)
            row[:] = np.sqrt(pairs.T @ blue / len(blue)).ravel()  # For Hellinger distances.
        return rows
