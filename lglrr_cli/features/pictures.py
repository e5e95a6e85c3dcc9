"""Grey and size, for batches of pictures: (n, height, width), in colour with 3 at the end."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import FrameFeature
from lglrr_cli.memory import require_memory
from lglrr_cli.parameters import documented
from lglrr_cli.samples import Kind, Shape
from lglrr_cli.words import dimensions

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)  # ITU-R BT.601


def luma(pictures: Array) -> Array:
    """The unrounded brightness of colour pictures. Grey ones are returned as they are."""
    return pictures @ _LUMA if pictures.ndim == 4 else pictures


def resized(pictures: Array, size: int | tuple[int, int] | None) -> Array:
    """`pictures` at `size`, each new pixel the mean of the area that it covers."""
    from PIL import Image

    shape = height_width(size)
    if shape is None or pictures.shape[1:3] == tuple(shape):
        return pictures
    if pictures.ndim == 4:
        return np.stack([resized(plane, shape) for plane in np.moveaxis(pictures, -1, 0)], axis=-1)
    pixels = pictures if pictures.dtype == np.uint8 else pictures.astype(np.float32)
    if (needed := len(pixels) * shape[0] * shape[1] * pixels.itemsize) > pixels.nbytes:
        require_memory("images of this size", needed)
    result = np.empty((len(pixels), *shape), pixels.dtype)
    for i, picture in enumerate(pixels):
        result[i] = np.asarray(Image.fromarray(picture).resize(shape[::-1], Image.Resampling.BOX))
    return result


def middle(pictures: Array, aspect: float | None) -> Array:
    """The largest part around the centre whose width over height is `aspect`."""
    if aspect is None:
        return pictures
    height, width = pictures.shape[1:3]
    rows, columns = np.clip([round(width / aspect), round(height * aspect)], 1, [height, width])
    top, left = (height - rows) // 2, (width - columns) // 2
    return pictures[:, top : top + rows, left : left + columns]


def height_width(size: int | tuple[int, int] | None) -> tuple[int, int] | None:
    return (size, size) if isinstance(size, int) else size


@dataclass(eq=False, repr=False)
class _PictureFeature(FrameFeature):
    gives: ClassVar[dict[Kind, Kind]] = {"images": "images", "sets": "sets"}
    any_size = True

    def kind_of(self, X: Any) -> Kind:
        is_colour_image = np.shape(X[0])[2:] == (3,)
        return "images" if is_colour_image else super().kind_of(X)

    def frame_shape_after(self, shape: Shape) -> Shape:
        if len(shape) < 2 or shape[2:] not in ((), (3,)):
            raise InputError(
                f"the feature {type(self).__name__.lower()} takes pictures, but gets "
                f"{dimensions(shape)} numbers; remove it or change the order"
            )
        return shape


@documented
@dataclass(eq=False, repr=False)
class Grey(_PictureFeature):
    """The brightness of colour pictures: 0.299 red + 0.587 green + 0.114 blue."""

    def frame_shape_after(self, shape: Shape) -> Shape:
        return super().frame_shape_after(shape)[:2]

    def apply_to_frames(self, frames: Any) -> Array:
        from PIL import Image

        pictures = np.asarray(frames)
        if pictures.ndim == 4 and pictures.dtype == np.uint8:
            # Rounded by Pillow, so that they equal the image files read in grey.
            return np.stack([np.asarray(Image.fromarray(one).convert("L")) for one in pictures])
        return luma(pictures)


@documented
@dataclass(eq=False, repr=False)
class Resize(_PictureFeature):
    """Pictures at one size, each new pixel the mean of the area that it covers."""

    size: PositiveInt | tuple[PositiveInt, PositiveInt] = 32
    """Pixels a side, or [height, width]."""

    def frame_shape_after(self, shape: Shape) -> Shape:
        return (*np.broadcast_to(self.size, 2).tolist(), *super().frame_shape_after(shape)[2:])

    def apply_to_frames(self, frames: Any) -> Array:
        return np.concatenate([resized(frame[None], self.size) for frame in frames])
