"""The frames of an image file, as a viewer shows them."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from os import SEEK_CUR
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.io.pictures import tiff
from lglrr_cli.io.pictures.deep_colour import deep_frames, is_deep
from lglrr_cli.io.pictures.formats import UNSUPPORTED, image_format, pillow

MAX_PIXELS = 150_000_000
# Not JPEG or HEIF, whose further pictures are previews and depth maps.
_ANIMATED = ("AVIF", "GIF", "PNG", "WEBP")
_ORIENTATION, _MAKE = 0x0112, 0x010F
_STRIP_PIXELS = 500_000


def image_frames(path: Path, frames: slice, luma: bool, at_least: int | None) -> Iterator[Array]:
    """Upright, on white paper, from 0 to 255: uint8, or float32 from a deeper file."""
    read = _tiff_pages if image_format(path) == "TIFF" else _pillow_pages
    with closing(read(path, frames, luma, at_least)) as pages:
        while True:
            with image_errors(path):  # Not around the yield, where it would mute the caller.
                pixels = next(pages, None)
            if pixels is None:
                return
            yield pixels


def has_frames(path: Path) -> bool:
    """Whether an image is an animation or a stack. Damage is reported when it is read."""
    name = image_format(path)
    with suppress(UnreadableError), image_errors(path):
        if name == "TIFF":
            with tiff.opened(path) as file:
                return len(tiff.frames(file)) > 1
        if name in _ANIMATED:
            with _opened(path) as image:
                return image.is_animated and len(_frame_numbers(image)) > 1
    return False


def image_size(path: Path) -> tuple[int, int]:
    """The upright height and width."""
    with image_errors(path):
        if image_format(path) == "TIFF":
            with tiff.opened(path) as file:
                page = tiff.picture_pages(file)[0]
                width, height, turn = page.imagewidth, page.imagelength, tiff.orientation(page)
        else:
            with _opened(path) as image:
                (width, height), turn = image.size, _exif(image).get(_ORIENTATION)
    return (width, height) if turn in (5, 6, 7, 8) else (height, width)


def has_spare_bands(path: Path) -> bool:
    """Whether an image is a TIFF with bands beside its colours, such as infrared."""
    if image_format(path) == "TIFF":
        with suppress(UnreadableError), image_errors(path), tiff.opened(path) as file:
            return tiff.UNSPECIFIED in file.pages.first.extrasamples
    return False


def is_photograph(path: Path) -> bool:
    """Whether an image comes from a camera, unlike a still that a program took from a video."""
    if path.suffix.lower() in UNSUPPORTED:
        return True
    with suppress(UnreadableError), image_errors(path), _opened(path) as image:
        return image.format == "HEIF" or _MAKE in _exif(image)
    return False


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # By its path, Pillow would map an uncompressed TIFF, and scramble one that lies on its side.
    with path.open("rb") as file, pillow().open(file) as image:
        _require_size(*image.size)
        yield image


def _pillow_pages(
    path: Path, frames: slice, luma: bool, at_least: int | None
) -> Generator[Array, None, None]:
    with _opened(path) as image:
        numbers = _frame_numbers(image)
        if is_deep(image):
            turn, count = _exif(image).get(_ORIENTATION, 1), len(numbers)
            for pixels in islice(
                deep_frames(path, image, count), frames.start, frames.stop, frames.step
            ):
                yield _finished(pixels, turn, luma)
            return
        if at_least:
            image.draft("L" if luma else None, (at_least, at_least))
        for number in numbers[frames]:
            image.seek(number)
            yield _pixels(image, luma)


def _tiff_pages(
    path: Path, frames: slice, luma: bool, at_least: int | None
) -> Generator[Array, None, None]:
    with tiff.opened(path) as file, ExitStack() as stack:
        image = None
        for pages in tiff.frames(file)[frames]:
            page = pages[0]
            _require_size(page.imagelength, page.imagewidth)
            if tiff.suits_pillow(page):
                image = image or stack.enter_context(_opened(path))
                image.seek(page.index)
                yield _pixels(image, luma)
            else:
                yield _finished(tiff.frame_pixels(pages), tiff.orientation(page), luma)


def _frame_numbers(image: Any) -> range:
    if image.format not in _ANIMATED:
        return range(image.tell(), image.tell() + 1)
    # An animated PNG may start with a still for viewers that cannot play it.
    return range(bool(image.info.get("default_image")), image.n_frames)


def _upright(pixels: Array, turn: object) -> Array:
    """By an EXIF orientation."""
    if turn in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, right = (-1 if turn in (3, 4, 7, 8) else 1), (-1 if turn in (2, 3, 6, 7) else 1)
    return np.ascontiguousarray(pixels[::down, ::right])


def _finished(pixels: Array, turn: object, luma: bool) -> Array:
    """Pixels upright, and without the last axis if they are grey or grey will do."""
    if pixels.shape[-1] == 1:
        pixels = pixels[..., 0]
    elif luma and pixels.dtype == np.uint8:
        pixels = _converted(pillow().fromarray(pixels), luma)
    elif luma:
        pixels = pixels @ np.array([0.299, 0.587, 0.114], np.float32)
    return _upright(pixels, turn)


def _pixels(image: Any, luma: bool) -> Array:
    """The current frame, turned last, when it is smallest. A TIFF turns itself as it loads."""
    _require_size(*image.size)
    image.load()
    return _upright(_converted(image, luma), image.getexif().get(_ORIENTATION))


def _converted(image: Any, luma: bool) -> Array:
    from PIL import Image

    if image.mode.startswith(("I", "F")):
        return (np.asarray(image) / (1 / 255 if image.mode == "F" else 257)).astype(np.float32)
    mode = "L" if luma or Image.getmodebase(image.mode) == "L" else "RGB"
    if image.has_transparency_data:
        # Transparent pixels hold arbitrary colours, which no viewer shows.
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    if image.mode == "LAB":  # Which Pillow cannot turn straight to grey.
        image = image.convert("RGB")
    # In strips that fit the processor's cache, which spares a photograph three whole copies.
    width, height = image.size
    pixels = np.empty((height, width) if mode == "L" else (height, width, 3), np.uint8)
    for top in range(0, height, rows := _STRIP_PIXELS // width + 1):
        strip = image.crop((0, top, width, min(top + rows, height)))
        pixels[top : top + rows] = strip.convert(mode)
    return pixels


def _exif(image: Any) -> Any:
    """The tags, without decoding: a PNG's own method decodes, as they may follow the pixels."""
    from PIL import Image

    if image.format == "PNG" and "exif" not in image.info:
        image.info["exif"] = _png_chunk(image.fp, b"eXIf")
    return Image.Image.getexif(image)


def _png_chunk(file: BinaryIO, name: bytes) -> bytes:
    file.seek(8)
    while len(header := file.read(8)) == 8 and header[4:] != b"IEND":
        if header[4:] == name:
            return file.read(int.from_bytes(header[:4]))
        file.seek(int.from_bytes(header[:4]) + 4, SEEK_CUR)
    return b""


def _require_size(height: int, width: int) -> None:
    from PIL import Image

    if height * width > MAX_PIXELS:
        raise Image.DecompressionBombError


@contextmanager
def image_errors(path: Path) -> Iterator[None]:
    """Raise the decoders' many errors as one, and mute their warnings about odd tags."""
    from PIL import Image

    if kind := UNSUPPORTED.get(path.suffix.lower()):
        raise UnreadableError(path, f"{kind}: export it as JPEG or TIFF")
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise UnreadableError(path, f"over the limit of {MAX_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableError(path, "not an image, or damaged") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Four libraries, none of which lists what damage can raise.
        raise UnreadableError(path, error) from None
