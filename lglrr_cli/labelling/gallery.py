"""The pictures of the cluster page: in colour and in proportion, with links to their files."""

import io
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from PIL import Image

from lglrr_cli.arrays import Ints
from lglrr_cli.datasets.files.pictures import PictureFile
from lglrr_cli.originals import read_originals
from lglrr_cli.samples import Samples
from lglrr_cli.support.progress import progress

# The more pictures, the smaller they are, so that a page stays at a few megabytes.
_PIXELS_IN_ALL, _SIDES = 12_000_000, (96, 256)
_QUALITY, _LOSSLESS_SIDE = 75, 48
_DARK = 64


def gallery_arrays(samples: Samples, shown: Ints, folder: Path) -> dict[str, Any]:
    """For each sample `shown`, its picture or middle frame as a file's bytes, and a link to the
    original from `folder`. Nothing if the samples have no originals."""
    if not samples.originals or not len(shown):
        return {}
    originals = [(frames := samples.originals[i])[len(frames) // 2] for i in shown]
    side = int(np.clip((_PIXELS_IN_ALL / len(shown)) ** 0.5, *_SIDES))
    images = {}
    for at, picture in progress(read_originals(originals, side), len(shown), "drawing the page"):
        images[at] = Image.fromarray(picture)
        images[at].thumbnail((side, side))
    # Masks and the like hold only the darkest values.
    peak = max(int(np.asarray(image).max()) for image in images.values())
    gain = 255 / peak if 0 < peak < _DARK else 1
    files = [_encoded(images[at].point(lambda v: v * gain)) for at in range(len(shown))]
    pictures = {
        "index": shown,
        "bytes": np.frombuffer(b"".join(files), np.uint8),
        "ends": np.cumsum([len(file) for file in files]),
        "sides": np.array([max(images[at].size) for at in range(len(shown))]),
    }
    paths = [source.path for source, _ in originals if isinstance(source, PictureFile)]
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


def _encoded(image: Image.Image) -> bytes:
    is_tiny = max(image.size) <= _LOSSLESS_SIDE
    image.save(file := io.BytesIO(), "PNG" if is_tiny else "JPEG", quality=_QUALITY, optimize=True)
    return file.getvalue()
