"""Stacks of grey images."""

import numpy as np

from lglrr_cli.arrays import Array


def resized(images: Array, size: tuple[int, int] | None) -> Array:
    """`images` at `size` (height, width), each new pixel the mean of the area that it covers."""
    if size is None or images.shape[1:] == size:
        return images
    from PIL import Image

    pixels = images if images.dtype == np.uint8 else images.astype(np.float32)
    return np.stack(
        [
            np.asarray(Image.fromarray(one).resize(size[::-1], Image.Resampling.BOX))
            for one in pixels
        ]
    )
