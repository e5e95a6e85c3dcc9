"""The UCSD highway traffic videos."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import Benchmark, Crop, Size, height_width
from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.storage.decoding import checked, decoded_clips, mat_variable
from lglrr_cli.io.video import read_video
from lglrr_cli.datasets.pixels import compact, resized
from lglrr_cli.datasets.storage.source import Source, in_listed_order, unexpected
from lglrr_cli.errors import InputError
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Samples

URL = "http://www.svcl.ucsd.edu/projects/traffic/db/trafficdb.tgz"
VIDEOS = Source("ucsd-traffic", r"cctv\w+\.avi", "trafficdb.tgz", (URL,))
INDEX = replace(VIDEOS, pattern="ImageMaster")
PATCHES = replace(VIDEOS, pattern=r"traffic_patches\.mat")
# An estimate of the window that the official patches show.
ROAD = (46, 238, 126, 318)


@dataclass(frozen=True, kw_only=True)
class Traffic(Benchmark):
    """254 clips of light, medium and heavy highway traffic."""

    credit = "A. Chan and N. Vasconcelos, UC San Diego; video by the Washington State DOT"

    form: Literal["video", "patches"] = "video"
    """The AVI files, or the makers' 48 x 48 patches."""
    size: Size = 24
    """Pixels a side, or [height, width]."""
    crop: Crop = ROAD
    """The part of each frame to keep: [top, bottom, left, right] in pixels."""

    def __post_init__(self) -> None:
        if self.form == "patches" and self.crop not in (ROAD, None):
            raise InputError("the patches are already cropped; leave out crop, or use form: video")

    def source(self) -> Source:
        return VIDEOS if self.form == "video" else PATCHES

    def official_count(self) -> int:
        return 254

    def read(self, data_dir: Path | None) -> Dataset:
        names, labels = _read_index(INDEX.file(data_dir))
        size = height_width(self.size)
        if self.form == "patches":
            clips = [resized(clip, size) for clip in _patches(PATCHES.file(data_dir), len(names))]
            note = "from traffic_patches.mat"
        else:
            files = in_listed_order(VIDEOS.files(data_dir), names)
            # Each first frame is mixed with another camera's signal.
            read = partial(read_video, size=size, crop=self.crop, frames=slice(1, None))
            clips = decoded_clips(files, read, ["traffic", size, self.crop])
            note = f"from the videos, without each first frame, crop {self.crop or 'none'}"
        return Dataset(Samples(clips, "sets", names), np.array(labels), notes=(note,))


def _read_index(file: Path) -> tuple[list[str], list[str]]:
    lines = file.read_text("utf-8-sig", errors="replace").splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    if not rows or any(row[2:] not in (["light"], ["medium"], ["heavy"]) for row in rows):
        raise unexpected(file, "does not list an index, a name and a class on each line")
    return [row[1] for row in rows], [row[2] for row in rows]


def _patches(file: Path, count: int) -> list[Array]:
    clips = mat_variable(file, "imgdb")
    if not isinstance(clips, list) or len(clips) != count:
        raise unexpected(file, f"does not hold a cell of {count} clips")
    return [compact(np.moveaxis(checked(file, clip, (48, 48, None)), 2, 0)) for clip in clips]
