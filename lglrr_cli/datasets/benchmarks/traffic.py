"""The UCSD highway traffic videos."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import Benchmark, Crop, Size
from lglrr_cli.datasets.storage.decoding import Reduction, decoded_clips
from lglrr_cli.datasets.storage.official import (
    checked,
    compact,
    in_listed_order,
    mat_variables,
    unexpected,
)
from lglrr_cli.datasets.storage.source import DataFiles
from lglrr_cli.errors import InputError
from lglrr_cli.features.pictures import resized
from lglrr_cli.io.text import read_text
from lglrr_cli.samples import Dataset, Samples

URL = "http://www.svcl.ucsd.edu/projects/traffic/db/trafficdb.tgz"
VIDEOS = DataFiles("ucsd-traffic", r"cctv\w+\.avi", "trafficdb.tgz", (URL,))
INDEX = replace(VIDEOS, pattern="ImageMaster")
PATCHES = replace(VIDEOS, pattern=r"traffic_patches\.mat")
# An estimate of the window that the official patches show.
ROAD = (46, 238, 126, 318)


@dataclass(frozen=True, kw_only=True)
class Traffic(Benchmark):
    """254 clips of light, medium and heavy highway traffic."""

    credit = "A. Chan and N. Vasconcelos, UC San Diego; video by the Washington State DOT"
    official_count = 254

    form: Literal["video", "patches"] = "video"
    """The AVI files, or the makers' 48 x 48 patches."""
    size: Size = 24
    """Pixels a side, or [height, width]."""
    crop: Crop = ROAD
    """The part of each frame to keep: [top, bottom, left, right] in pixels."""

    def __post_init__(self) -> None:
        if self.form == "patches" and self.crop not in (ROAD, None):
            raise InputError("the patches are already cropped; leave out crop, or use form: video")

    @property
    def source(self) -> DataFiles:
        return VIDEOS if self.form == "video" else PATCHES

    def read(self, data_dir: Path | None) -> Dataset:
        names, labels = _read_index(INDEX.file(data_dir))
        if self.form == "patches":
            patches = _patches(PATCHES.file(data_dir), len(names))
            clips = [resized(clip, self.size) for clip in patches]
            note = "from traffic_patches.mat"
        else:
            files = in_listed_order(VIDEOS.files(data_dir), names)
            # Each first frame is mixed with another camera's signal.
            clips = decoded_clips(files, Reduction(self.size, self.crop, slice(1, None)).read)
            note = f"from the videos, without each first frame, crop {self.crop or 'none'}"
        return Dataset(Samples(clips, "sets", names), np.array(labels), notes=(note,))


def _read_index(file: Path) -> tuple[list[str], list[str]]:
    lines = read_text(file).splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    if not rows or any(row[2:] not in (["light"], ["medium"], ["heavy"]) for row in rows):
        raise unexpected(file, "does not list an index, a name and a class on each line")
    return [row[1] for row in rows], [row[2] for row in rows]


def _patches(file: Path, count: int) -> list[Array]:
    (clips,) = mat_variables(file, "imgdb")
    if not isinstance(clips, list) or len(clips) != count:
        raise unexpected(file, f"does not hold a cell of {count} clips")
    return [compact(np.moveaxis(checked(file, clip, (48, 48, None)), 2, 0)) for clip in clips]
