"""Stacks of grey images."""

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.memory import require_memory


def resized(images: Array, size: tuple[int, int] | None) -> Array:
    """`images` at `size` (height, width), each new pixel the mean of the area that it covers."""
    if size is None or images.shape[1:] == size:
        return images
    from PIL import Image

    require_room("images of this size", len(images), *size, item_bytes=images.itemsize)
    pixels = images if images.dtype == np.uint8 else images.astype(np.float32)
    return np.stack(
        [
            np.asarray(Image.fromarray(one).resize(size[::-1], Image.Resampling.BOX))
            for one in pixels
        ]
    )


def from_columns(vectors: Array, height: int, width: int) -> Array:
    """Upright images from rows that hold them column by column, as MATLAB does."""
    return np.ascontiguousarray(vectors.reshape(-1, width, height).transpose(0, 2, 1))


def compact(pixels: Array) -> Array:
    """`pixels` as bytes if that loses nothing, else in single precision."""
    as_bytes = np.clip(pixels, 0, 255).astype(np.uint8)
    return as_bytes if np.array_equal(as_bytes, pixels) else pixels.astype(np.float32)
