"""The pictures of the cluster page: in colour and in proportion, with links to their files."""

import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from PIL import Image, ImageOps

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.datasets.files.pictures import PictureFile
from lglrr_cli.originals import read_originals
from lglrr_cli.samples import Samples
from lglrr_cli.support.progress import progress

# The more pictures, the smaller they are, so that a page stays at a few megabytes.
_PIXELS_IN_ALL, _SIDES = 12_000_000, (96, 256)
_QUALITY, _LOSSLESS_SIDE = 75, 48
_DARK = 64
# A clip loops over so many of its middle frames, or fewer on a page of many clips.
_LOOP, _FRAMES_IN_ALL = 12, 2400
# Milliseconds a frame. Pictures that do not follow one another would flicker at the first.
_PLAYED, _LEAFED = 100, 900


def gallery_arrays(samples: Samples, shown: Ints, folder: Path) -> dict[str, Any]:
    """For each sample `shown`, its picture or a short loop as a file's bytes, and a link to the
    original from `folder`. Nothing if the samples are no clips and have no originals."""
    are_clips = samples.kind == "sets" and len(samples.shape) == 3
    if not (samples.originals or are_clips) or not len(shown):
        return {}
    count = min(_LOOP, _FRAMES_IN_ALL // len(shown)) or 1
    loops = [_middle((samples.originals or samples.data)[i], count) for i in shown]
    total = sum(map(len, loops))
    side = int(np.clip((_PIXELS_IN_ALL / total) ** 0.5, *_SIDES))
    if samples.originals:
        frames = read_originals([frame for loop in loops for frame in loop], side)
    else:
        frames = enumerate(frame for loop in loops for frame in _stretched(loop))
    images = {}
    for at, picture in progress(frames, total, "drawing the page"):
        images[at] = Image.fromarray(picture)
        images[at].thumbnail((side, side))
    # Masks and the like hold only the darkest values.
    peak = max(int(np.asarray(image).max()) for image in images.values())
    gain = 255 / peak if 0 < peak < _DARK else 1
    in_order = (images.pop(at).point(lambda v: v * gain) for at in range(total))
    files, sides = zip(*(_encoded(*islice(in_order, len(loop))) for loop in loops), strict=True)
    pictures = {
        "index": shown,
        "bytes": np.frombuffer(b"".join(files), np.uint8),
        "ends": np.cumsum([len(file) for file in files]),
        "sides": np.array(sides),
    }
    sources = [loop[len(loop) // 2].source for loop in loops] if samples.originals else []
    paths = [source.path for source in sources if isinstance(source, PictureFile)]
    if paths:
        pictures["links"] = np.array([relative_link(path, folder) for path in paths], object)
    return {"pictures": pictures}


def relative_link(path: Path, folder: Path) -> str:
    """A URL for a page in `folder`. It is empty where it would spell out the absolute path or the
    user's name, since people share their pages."""
    # Not resolved: a browser follows `..` by the text of the address.
    path, folder = (Path(os.path.normpath(one.absolute())) for one in (path, folder))
    shared = next((above for above in path.parents if folder.is_relative_to(above)), None)
    if shared is None or (shared == shared.parent and shared != folder):
        return ""
    if path.is_relative_to(Path.home()) and not shared.is_relative_to(Path.home()):
        return ""
    return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))


def _middle(frames: Any, count: int) -> Any:
    start = max(len(frames) // 2 - count // 2, 0)
    return frames[start : start + count]


def _stretched(frames: Array) -> Iterator[Array]:
    """From 0 to 255."""
    values = np.nan_to_num(frames.astype(np.float32))
    return iter(np.round(255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8))


def _encoded(first: Image.Image, *others: Image.Image) -> tuple[bytes, int]:
    """An image file, which is animated if there are `others`, and its longer side."""
    file, is_tiny = io.BytesIO(), max(first.size) <= _LOSSLESS_SIDE
    if not others:
        first.save(file, "PNG" if is_tiny else "JPEG", quality=_QUALITY, optimize=True)
        return file.getvalue(), max(first.size)
    rest = [ImageOps.pad(image, first.size) for image in others]
    pixels = np.array([first, *rest], np.float32)
    # Unrelated pictures differ by twice their variance, and a video's frames by far less.
    follows = np.square(np.diff(pixels, axis=0)).mean() < pixels.var()
    settings = {"duration": _PLAYED if follows else _LEAFED, "lossless": is_tiny}
    first.save(file, "WEBP", save_all=True, append_images=rest, quality=_QUALITY, **settings)
    return file.getvalue(), max(first.size)
