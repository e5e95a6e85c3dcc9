"""A TIFF as an array, such as a cube of bands or its map of classes."""

from pathlib import Path

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.io.arrays.variables import without_mark
from lglrr_cli.io.pictures import tiff
from lglrr_cli.io.pictures.formats import image_format
from lglrr_cli.io.pictures.images import image_errors
from lglrr_cli.support.memory import require_memory


def is_tiff(path: Path) -> bool:
    return image_format(path) == "TIFF"


def read_tiff(path: Path) -> dict[str, Array]:
    """The numbers as they are stored, but NaN where GDAL's tag says that there are none."""
    with image_errors(path), tiff.opened(path) as file:
        pages, first = tiff.picture_pages(file), file.series[0]
        require_memory(path, max(first.nbytes, sum(page.nbytes for page in pages)))
        # Bands that were written one at a time are a series each.
        is_whole = len(first) == len(pages) and not first.keyframe.is_reduced
        array = first.asarray() if is_whole else np.stack([page.asarray() for page in pages])
        return {path.stem: without_mark(array.squeeze(), pages[0].tags.valueof("GDAL_NODATA"))}


def band_axes(path: Path) -> list[int]:
    """The axis of a cube's bands, if the file is a TIFF that states it."""
    if not is_tiff(path):
        return []
    with image_errors(path), tiff.opened(path) as file:
        first = file.series[0]
        axes = "".join(axis for axis, size in zip(first.axes, first.shape, strict=True) if size > 1)
    if "Q" in axes:  # A bare array, which tifffile cut into pages along its first axis.
        return []
    return [i for i, axis in enumerate(axes) if axis not in "YX"] or [0]
