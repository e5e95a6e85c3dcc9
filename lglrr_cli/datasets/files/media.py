"""Decoding the image and video files of many samples."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.cache import cached_arrays
from lglrr_cli.datasets.files.images import read_image, read_pages
from lglrr_cli.datasets.files.reading import Reading, require_room
from lglrr_cli.datasets.files.settings import DEFAULT_SIZE, Settings
from lglrr_cli.datasets.files.unreadable import UnreadableError
from lglrr_cli.datasets.files.video import read_video

_IMAGES = ".avif .bmp .gif .jfif .jp2 .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp"
_VIDEOS = ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .webm .wmv"
IMAGE_SUFFIXES, VIDEO_SUFFIXES = tuple(_IMAGES.split()), tuple(_VIDEOS.split())


def decode(reading: Reading, members: Sequence[Path | list[Path]], settings: Settings) -> None:
    """Fill in the data and faults of `reading`. A member is one file, or the images of a set."""
    size = settings.frame_size or DEFAULT_SIZE
    files = [path for one in members for path in (one if isinstance(one, list) else [one])]
    require_room(f"{len(files):,} files at size {list(size)}", len(files), *size)
    samples: list[Array] = []
    held = 0
    for i, member in enumerate(tqdm(members, "reading", leave=False, delay=1, disable=None)):
        errors: list[UnreadableError] = []
        if isinstance(member, list):
            frames = [_read(path, False, settings, errors) for path in member[settings.frame_slice]]
            sample = np.stack(frames) if frames else np.zeros((0, *size), np.uint8)
        else:
            sample = _read(member, reading.kind == "sets", settings, errors)
        if errors:
            inner = isinstance(member, list)
            causes = [f"{Path(str(e.source)).name}: " * inner + e.reason for e in errors]
            reading.faults[i] = "; ".join(causes)
        samples.append(sample)
        if reading.kind == "sets":
            held += sample.nbytes
            require_room(f"the first {i + 1} sets", held, item_bytes=1)
    reading.data = samples if reading.kind == "sets" else np.stack(samples)
    reading.sources += files


def _read(path: Path, is_clip: bool, settings: Settings, errors: list[UnreadableError]) -> Array:
    """The file's pixels, or zeros and one more of `errors`."""
    size, crop, frames = settings.frame_size or DEFAULT_SIZE, settings.crop, settings.frame_slice
    try:
        if not path.is_file():
            raise UnreadableError(path, "a broken link, or no regular file")
        if not is_clip:
            return read_image(path, size, crop)
        if path.suffix.lower() in IMAGE_SUFFIXES:
            return read_pages(path, size, crop)[frames]
        key = ["video", size, crop, settings.frames]
        return cached_arrays([path], key, lambda: {"v": read_video(path, size, crop, frames)})["v"]
    except UnreadableError as error:
        errors.append(error)
        return np.zeros((1, *size) if is_clip else size, np.uint8)
