"""Images of over 8 bits a colour, which Pillow opens but cuts to 8."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array

_JPEG_2000_HEADER = b"\xff\x4f\xff\x51"


def is_deep(image: Any) -> bool:
    """Whether the file of a Pillow image is deeper than the image's mode."""
    if image.format == "HEIF":
        return image.info["bit_depth"] > 8
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "PNG":
        return ";16" in image.tile[0].args
    if image.format == "PPM":
        return image.tile[0].codec_name != "raw" and image.tile[0].args[-1] > 255
    if image.format == "JPEG2000":
        image.fp.seek(0)
        header = image.fp.read(2**20).partition(_JPEG_2000_HEADER)[2]
        return int.from_bytes(header[38:39]) % 128 + 1 > 8
    return False


def deep_frames(path: Path, image: Any, count: int) -> Iterator[Array]:
    """The `count` frames of a file that `is_deep`, each as from `on_paper`."""
    if image.format == "HEIF":
        from pillow_heif import open_heif

        primary = open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        white = 2 ** image.info["bit_depth"] - 1
        yield on_paper(np.atleast_3d(np.asarray(primary)), white, "a" in primary.mode)
        return
    import av

    with path.open("rb") as file, av.open(file, "r", metadata_errors="replace") as container:
        for frame in container.decode(video=0):
            has_alpha = any(band.is_alpha for band in frame.format.components)
            count -= 1
            yield on_paper(frame.to_ndarray(format="rgba64be" if has_alpha else "rgb48be"), 65535)
    if count > 0:
        raise ValueError("cut short")


def on_paper(bands: Array, white: int, is_premultiplied: bool = False) -> Array:
    """Grey or RGB along the last axis, with or without alpha, as floats from 0 to 255 on white."""
    pixels = np.divide(bands, white / 255, dtype=np.float32)
    if bands.shape[-1] in (1, 3):
        return pixels
    colours, opacity = pixels[..., :-1], pixels[..., -1:] / 255
    return colours * (1 if is_premultiplied else opacity) + 255 * (1 - opacity)
