"""Images as grey arrays of one size, on the scale 0 to 255."""

import warnings
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.files.unreadable import UnreadableError
from lglrr_cli.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

Size: TypeAlias = tuple[int, int]  # height, width
Crop: TypeAlias = tuple[int, int, int, int]  # top, bottom, left, right

MAX_PIXELS = 150_000_000


def read_image(path: Path | IO[bytes], size: Size | None, crop: Crop | None = None) -> Array:
    """The upright grey image: uint8 from an 8-bit file, unrounded float32 from a deeper one."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.height * image.width > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
            grey = to_grey(image)
    except Image.DecompressionBombError:
        raise UnreadableError(path, f"over the limit of {MAX_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableError(path, "not an image, or damaged") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableError(path, error) from None
    return reduce_image(grey, size, crop, path)


def to_grey(image: "Image") -> "Image":
    """A copy in mode L, or in mode F where 8 bits would clip or round."""
    from PIL import Image

    if image.mode.startswith(("I", "F")):
        white = 1 if image.mode == "F" else 2**16 - 1
        return Image.fromarray((np.asarray(image) / (white / 255)).astype(np.float32))
    if image.has_transparency_data:
        # Transparent pixels hold arbitrary colours, which no viewer shows.
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("L")


def reduce_image(grey: "Image", size: Size | None, crop: Crop | None, source: object) -> Array:
    """`grey` cropped, then resized with a box filter."""
    from PIL.Image import Resampling

    if crop:
        top, bottom, left, right = crop
        if not (0 <= top < bottom <= grey.height and 0 <= left < right <= grey.width):
            raise InputError(
                f"crop {list(crop)} does not lie within {source}, which is {grey.height} high "
                f"and {grey.width} wide; give top, bottom, left, right in pixels"
            )
        grey = grey.crop((left, top, right, bottom))
    return np.asarray(grey.resize((size[1], size[0]), Resampling.BOX) if size else grey)
