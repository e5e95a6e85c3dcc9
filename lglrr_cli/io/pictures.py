"""Image and video files as batches of upright pictures, on the scale 0 to 255."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import UnreadableError
from lglrr_cli.io.video import video_frames

_IMAGES = ".avif .bmp .gif .jfif .jp2 .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp"
_VIDEOS = ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .webm .wmv"
VIDEO_SUFFIXES = tuple(_VIDEOS.split())
PICTURE_SUFFIXES = (*_IMAGES.split(), *VIDEO_SUFFIXES)
EVERY_FRAME = slice(None)
MAX_PIXELS = 150_000_000
_BATCH_BYTES = 500_000


def read_pictures(
    path: Path, frames: slice = EVERY_FRAME, luma: bool = False, at_least: int | None = None
) -> Iterator[Array]:
    """Batches of `(n, height, width, 3)`, without the last axis where the file is grey.

    Pixels are uint8 from an 8-bit file, and unrounded float32 from a deeper one. `frames` counts
    from the start. `luma` says that grey will do, which spares the decoder the colours. With
    `at_least`, pictures may come smaller where that is cheaper, with no side below that length.
    """
    _require_file(path)
    read = video_frames if is_video(path) else _pages
    pictures = map(_on_byte_scale, read(path, frames, luma, at_least))
    for _, alike in groupby(pictures, lambda picture: picture.shape):
        for first in alike:
            more = list(islice(alike, _BATCH_BYTES // first.nbytes))  # noqa: B031
            yield np.stack([first, *more]) if more else first[None]


def picture_size(path: Path) -> tuple[int, int]:
    """The upright height and width, from an image's header or a video's first frame."""
    from PIL import ExifTags, Image

    _require_file(path)
    if is_video(path):
        for frame in video_frames(path, slice(1), luma=True):
            return frame.shape[0], frame.shape[1]
        raise UnreadableError(path, "it has no picture")
    with _image_errors(path), Image.open(path) as image:
        # Not the PNG's own method, which decodes the pixels. A TIFF's size is upright already.
        turn = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        is_on_side = turn in (5, 6, 7, 8) and image.format != "TIFF"
        return image.size if is_on_side else (image.height, image.width)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def is_clip(path: Path) -> bool:
    """Whether a file is a video, an animation or a stack. Damage is reported when it is read."""
    # Not a JPEG, whose further pictures are previews and depth maps.
    if path.suffix.lower() in (".gif", ".tif", ".tiff", ".webp") and path.is_file():
        from PIL import Image

        with suppress(UnreadableError), _image_errors(path), Image.open(path) as image:
            return getattr(image, "is_animated", False)
    return is_video(path)


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise UnreadableError(path, "a broken link, or no regular file")


def _pages(path: Path, frames: slice, luma: bool, at_least: int | None) -> Iterator[Array]:
    from PIL import Image

    with _image_errors(path):
        image = Image.open(path)
    with image:
        with _image_errors(path):
            count = getattr(image, "n_frames", 1) if is_clip(path) else 1
            if at_least:
                image.draft("L" if luma else None, (at_least, at_least))
        for number in range(count)[frames]:
            with _image_errors(path):
                if number:
                    image.seek(number)
                pixels = _pixels(image, luma, in_place=count == 1)
            yield pixels


def _pixels(image: Any, luma: bool, in_place: bool) -> Array:
    """The page as a viewer shows it. Without `in_place`, later pages can still build on it."""
    from PIL import Image, ImageOps

    if image.height * image.width > MAX_PIXELS:
        raise Image.DecompressionBombError
    if in_place:
        ImageOps.exif_transpose(image, in_place=True)
    else:
        image = ImageOps.exif_transpose(image)
    if image.mode == "F":
        return np.asarray(image) / (1 / 255)
    if image.mode.startswith("I"):
        return np.asarray(image)
    mode = "L" if luma or Image.getmodebase(image.mode) == "L" else "RGB"
    if image.has_transparency_data:
        # Transparent pixels hold arbitrary colours, which no viewer shows.
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    if image.mode == mode:
        return np.asarray(image)
    with closing(image):  # Frees a large photograph before its array is made.
        converted = image.convert(mode)
    return np.asarray(converted)


def _on_byte_scale(pixels: Array) -> Array:
    """Integers of over 8 bits as floats, so that 65,535 is white and nothing is rounded away."""
    if pixels.dtype in (np.uint8, np.float32):
        return pixels
    return (pixels / 257).astype(np.float32)


@contextmanager
def _image_errors(path: Path) -> Iterator[None]:
    """Raise Pillow's many errors as one, and mute its warnings about odd tags."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise UnreadableError(path, f"over the limit of {MAX_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableError(path, "not an image, or damaged") from None
    except (OSError, EOFError, IndexError, SyntaxError, TypeError, ValueError) as error:
        raise UnreadableError(path, error) from None
