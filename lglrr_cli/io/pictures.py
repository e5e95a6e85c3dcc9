"""Images as grey arrays of one size, on the scale 0 to 255."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import UnreadableError
from lglrr_cli.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

Size: TypeAlias = tuple[int, int]  # height, width
Crop: TypeAlias = tuple[int, int, int, int]  # top, bottom, left, right

MAX_PIXELS = 150_000_000


def read_image(path: Path, size: Size | None, crop: Crop | None = None) -> Array:
    """The upright grey image: uint8 from an 8-bit file, unrounded float32 from a deeper one."""
    from PIL import ImageOps

    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return reduce_image(to_grey(image), size, crop, path)


def read_pages(path: Path, size: Size, crop: Crop | None = None) -> Array:
    """The frames of an animation or a TIFF stack, each as from `read_image`."""
    from PIL import ImageOps, ImageSequence

    with _opened(path) as image:
        pages = map(ImageOps.exif_transpose, ImageSequence.Iterator(image))
        return np.stack([reduce_image(to_grey(page), size, crop, path) for page in pages])


def has_pages(path: Path) -> bool:
    """Whether an image file holds several frames. A damaged one is reported when it is read."""
    if path.suffix.lower() in (".gif", ".tif", ".tiff", ".webp") and path.is_file():
        with suppress(UnreadableError), _opened(path) as image:
            return getattr(image, "is_animated", False)
    return False


@contextmanager
def _opened(path: Path) -> Iterator["Image"]:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.height * image.width > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableError(path, f"over the limit of {MAX_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableError(path, "not an image, or damaged") from None
    except (OSError, EOFError, IndexError, SyntaxError, TypeError, ValueError) as error:
        raise UnreadableError(path, error) from None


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
        rows, columns = cropped((grey.height, grey.width), crop, source)
        grey = grey.crop((columns.start, rows.start, columns.stop, rows.stop))
    return np.asarray(grey.resize((size[1], size[0]), Resampling.BOX) if size else grey)


def cropped(shape: tuple[int, ...], crop: Crop | None, source: object) -> tuple[slice, slice]:
    """The rows and columns that `crop` keeps of a picture of this `shape`."""
    height, width = shape
    top, bottom, left, right = crop or (0, height, 0, width)
    if not (0 <= top < bottom <= height and 0 <= left < right <= width):
        raise InputError(
            f"crop {[top, bottom, left, right]} does not lie within {source}, which is {height} "
            f"high and {width} wide; give top, bottom, left, right in pixels"
        )
    return slice(top, bottom), slice(left, right)
