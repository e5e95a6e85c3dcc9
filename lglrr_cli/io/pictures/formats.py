"""What kind of picture a file holds. Its content decides, and its suffix only where that fails."""

import struct
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lglrr_cli.io.pictures.video import holds_video

_IMAGES = """.apng .avif .bmp .gif .heic .heif .hif .jfif .jp2 .jpeg .jpg .pbm .pgm .png .pnm .ppm
    .tif .tiff .webp"""
_VIDEOS = ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .webm .wmv"
# Most of these look like a TIFF or a video, in which a decoder finds only a preview.
_RAW = """.3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .gpr .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef
    .raf .rw2 .rwl .sr2 .srf .srw .x3f"""
_MOTION_JPEG = (".mjpeg", ".mjpg")  # By its start, just a JPEG.
VIDEO_SUFFIXES = (*_VIDEOS.split(), *_MOTION_JPEG)
# Photographs that are not decoded, and yet must not be skipped as other files.
UNSUPPORTED = {".jxl": "JPEG XL", **dict.fromkeys(_RAW.split(), "a camera's RAW file")}
PICTURE_SUFFIXES = (*_IMAGES.split(), *VIDEO_SUFFIXES, *UNSUPPORTED)
_FORMATS = ("JPEG", "PNG", "TIFF", "GIF", "WEBP", "AVIF", "HEIF", "JPEG2000", "BMP", "PPM")


def image_format(path: Path) -> str | None:
    """Pillow's name for the image format whose signature the file starts with."""
    head = _head(path)
    for name in _FORMATS:
        _, accepts = pillow().OPEN[name]
        with suppress(IndexError, struct.error):
            if accepts(head):
                # The two share a signature, and differ in the brands that follow it.
                return "HEIF" if name == "AVIF" and b"avi" not in head else name
    return None


def is_video(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in _MOTION_JPEG:
        return True
    if suffix in UNSUPPORTED or image_format(path):
        return False
    return suffix in VIDEO_SUFFIXES or holds_video(path, _head(path))


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():  # To open a pipe would wait for ever.
            with path.open("rb") as file:
                return file.read(48)
    return b""


@cache
def pillow() -> Any:
    """`PIL.Image`, with all its formats and HEIF."""
    from PIL import Image
    from pillow_heif import register_heif_opener

    Image.init()
    register_heif_opener()
    # Keeps one photograph's memory for the next. Fresh pages cost a third of a JPEG's time.
    Image.core.set_blocks_max(max(4, Image.core.get_blocks_max()))
    return Image
