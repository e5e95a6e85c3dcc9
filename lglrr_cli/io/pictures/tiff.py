"""Which pages of a TIFF are frames, and the numbers of those that Pillow would misread."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.io.pictures.deep_colour import on_paper

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_SENSOR_DATA = (32803, 34892)
_PREMULTIPLIED, _ALPHA = 1, 2


@contextmanager
def tiff_frames(path: Path) -> Iterator[list[Any]]:
    """The pages that are no thumbnail, mask or smaller level of a pyramid."""
    import tifffile

    def mute(record: logging.LogRecord) -> bool:
        return False

    tifffile.logger().addFilter(mute)
    try:
        # Without a microscope's metadata, which would make all pages copies of the first's tags.
        with (
            path.open("rb") as file,
            tifffile.TiffFile(file, is_lsm=False, is_scanimage=False) as tiff,
        ):
            yield _frames(tiff)
    finally:
        tifffile.logger().removeFilter(mute)


def _frames(tiff: Any) -> list[Any]:
    pages = list(tiff.pages)
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    if not pages or any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        raise ValueError(f"damaged or cut short after {len(pages)} pages")
    may_hide_frames = len(pages) == 1 and tiff.flags & {"imagej", "shaped", "stk"}
    if pages[0].imagedepth > 1 or (may_hide_frames and tiff.series[0].is_truncated):
        raise ValueError("a stack within one page: save it with a page for each frame")
    if pages[0].is_reduced:  # The picture itself may hang below its thumbnail.
        pages += pages[0].pages or []
    if any(page.photometric in _SENSOR_DATA for page in pages):
        raise ValueError("a camera's RAW file: export it as JPEG or TIFF")
    pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
    # Not every program marks its thumbnails.
    largest = max(pages, key=lambda page: page.imagelength * page.imagewidth)
    height, width = (largest.imagelength + 1) // 2, (largest.imagewidth + 1) // 2
    return [page for page in pages if page.imagelength > height or page.imagewidth > width] or pages


def suits_pillow(page: Any) -> bool:
    """Whether a page is of 8 bits at most, where Pillow knows more kinds of colour."""
    is_deep = np.max(page.bitspersample) > 8 or page.sampleformat != 1
    is_plain = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB)
    is_out_of_reach = page.is_subifd or (page.parent.is_bigtiff and page.parent.byteorder == ">")
    return not (is_plain and (is_deep or is_out_of_reach))


def orientation(page: Any) -> int:
    return page.tags.valueof("Orientation", 1)


def page_pixels(page: Any) -> Array:
    """Grey or RGB on white paper, with the colours last, as floats from 0 to 255."""
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends) > page.parent.filehandle.size:
        raise ValueError("cut short")
    n_colours = 3 if page.photometric == _RGB else 1
    extra = page.extrasamples[0] if page.extrasamples else None
    has_alpha = extra in (_PREMULTIPLIED, _ALPHA)
    if n_colours == 1 and page.samplesperpixel > 1 + has_alpha:
        raise ValueError(f"{page.samplesperpixel} bands that are no colours: save one, or an array")
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    bands = np.moveaxis(stored, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    if bands.dtype.kind == "c":
        raise ValueError("complex numbers: save their magnitude")
    # Signed pixels are measurements, or 16-bit values in a wider type, and have no white.
    bits = page.bitspersample
    white = {"f": 1, "i": 2 ** min(bits, 16) - 1}.get(bands.dtype.kind, 2**bits - 1)
    if page.photometric == _WHITE_IS_ZERO:
        bands = np.dstack([white - bands[..., :1].astype(float), bands[..., 1:]])
    return on_paper(bands[..., : n_colours + has_alpha], white, extra == _PREMULTIPLIED)
