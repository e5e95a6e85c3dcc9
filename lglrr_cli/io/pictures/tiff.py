"""Which pages of a TIFF make its frames, and their numbers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.io.pictures.deep_colour import on_paper

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE = 0, 1, 2, 3
_SENSOR_DATA = (32803, 34892)
UNSPECIFIED, _PREMULTIPLIED, _ALPHA = 0, 1, 2
_FAX_AND_OLD_JPEG = (2, 3, 4, 6)
_IN_ONE_PAGE = "a stack within one page: save it with a page for each frame"


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import tifffile

    def mute(record: logging.LogRecord) -> bool:
        return False

    # Without a microscope's own layout, which would make all pages copies of the first's tags, and
    # without the other files that its metadata names.
    plain: dict[str, Any] = {"is_lsm": False, "is_mmstack": False, "is_scanimage": False}
    tifffile.logger().addFilter(mute)
    try:
        with path.open("rb") as file, tifffile.TiffFile(file, _multifile=False, **plain) as tiff:
            yield tiff
    finally:
        tifffile.logger().removeFilter(mute)


def frames(tiff: Any) -> list[list[Any]]:
    """Each frame as its page, or as a page for each of its channels."""
    found = {page.offset: [page] for page in picture_pages(tiff)}
    for series in tiff.series if tiff.flags & {"imagej", "ome", "shaped", "stk"} else []:
        for first, *others in _channels(series):
            found[first] += [found.pop(other)[0] for other in others]
    return list(found.values())


def picture_pages(tiff: Any) -> list[Any]:
    """The pages that are no thumbnail, mask or smaller level of a pyramid."""
    pages = list(tiff.pages)
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    if not pages or any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        raise ValueError(f"damaged or cut short after {len(pages)} pages")
    if pages[0].is_reduced:  # The picture itself may hang below its thumbnail.
        pages += pages[0].pages or []
    if any(page.photometric in _SENSOR_DATA for page in pages):
        raise ValueError("a camera's RAW file: export it as JPEG or TIFF")
    pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
    # Not every program marks its thumbnails.
    largest = max(pages, key=lambda page: page.imagelength * page.imagewidth)
    height, width = (largest.imagelength + 1) // 2, (largest.imagewidth + 1) // 2
    return [page for page in pages if page.imagelength > height or page.imagewidth > width] or pages


def _channels(series: Any) -> Array:
    """The offsets of a series' pages by frame and channel, or none if each page is a frame."""
    if series.is_truncated:
        raise ValueError(_IN_ONE_PAGE)
    axes = [(axis, size) for axis, size in zip(series.axes, series.shape, strict=True) if size > 1]
    axes = axes[: len(axes) - sum(size > 1 for size in series.keyframe.shape)]
    names, sizes = [axis for axis, _ in axes], [size for _, size in axes]
    # One axis is a stack whatever its name, as tifffile calls it C in any file for ImageJ.
    is_composite = (series.parent.imagej_metadata or {}).get("mode") == "composite"
    if len(names) < 2 and not (is_composite and names == ["C"]):
        return np.empty(0)
    offsets = [page.offset for page in series if page is not None]
    if len(offsets) != prod(sizes):  # The rest is in other files.
        return np.empty(0)
    if len(names) > 1 + ("C" in names):
        raise ValueError(f"a stack of {' x '.join(map(str, sizes))} pages: save one along one axis")
    by_channel = np.moveaxis(np.reshape(offsets, sizes), names.index("C"), -1)
    return np.atleast_2d(by_channel)


def suits_pillow(page: Any) -> bool:
    """Whether a page is in CMYK, Lab or YCbCr, or from an old scanner, which Pillow knows best."""
    return page.photometric > _PALETTE or page.compression in _FAX_AND_OLD_JPEG


def orientation(page: Any) -> int:
    return page.tags.valueof("Orientation", 1)


def frame_pixels(pages: list[Any]) -> Array:
    """Grey or RGB on white paper, colours last, from 0 to 255: uint8, or floats if deeper."""
    page, is_rgb = pages[0], pages[0].photometric == _RGB
    n_colours, n_bands = 3 if is_rgb or len(pages) > 1 else 1, len(pages) * page.samplesperpixel
    # OpenCV does not say that its fourth band is alpha.
    extra = page.extrasamples[0] if page.extrasamples else _ALPHA if is_rgb else UNSPECIFIED
    n_used = n_colours + (extra != UNSPECIFIED)
    if n_bands > n_used and not (is_rgb and len(pages) == 1):
        raise ValueError(
            f"{n_bands} bands that are no colours: save one, or give --as pixels for one cube"
        )
    bands = np.dstack([_bands(one) for one in pages])[..., :n_used]
    if bands.dtype.kind == "c":
        raise ValueError("complex numbers: save their magnitude")
    # Signed pixels are measurements, or 16-bit values in a wider type, and have no white.
    bits = page.bitspersample
    white = {"f": 1, "i": 2 ** min(bits, 16) - 1}.get(bands.dtype.kind, 2**bits - 1)
    if len(pages) == 2:  # Channels are red, green and blue, as ImageJ shows them.
        bands = np.pad(bands, ((0, 0), (0, 0), (0, 1)))
    elif len(pages) == 1 and page.photometric == _WHITE_IS_ZERO:
        bands = np.dstack([white - bands[..., :1].astype(float), bands[..., 1:]])
    elif len(pages) == 1 and page.photometric == _PALETTE:
        colours = (page.colormap.T >> 8).astype(np.uint8).take(bands[..., 0], axis=0)
        bands, white = np.dstack([colours, bands[..., 1:]]), 255
    if bands.dtype == np.uint8 and white == 255 and bands.shape[-1] in (1, 3):
        return bands
    pixels = on_paper(bands, white, extra == _PREMULTIPLIED)
    return pixels.round().astype(np.uint8) if bits <= 8 and page.sampleformat == 1 else pixels


def _bands(page: Any) -> Array:
    if page.imagedepth > 1:
        raise ValueError(_IN_ONE_PAGE)
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends) > page.parent.filehandle.size:
        raise ValueError("cut short")
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return np.moveaxis(stored, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
