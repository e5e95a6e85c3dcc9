"""The Sheffield Kinect gesture videos."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from lglrr_cli.datasets.loader import Benchmark, Crop, Size, height_width
from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.storage.decoding import decoded_clips
from lglrr_cli.io.video import read_video
from lglrr_cli.datasets.storage.source import Source
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Samples

PAGE = "http://lshao.staff.shef.ac.uk/data/SheffieldKinectGesture.htm"


@dataclass(frozen=True, kw_only=True)
class Skig(Benchmark):
    """1,080 clips of ten hand gestures."""

    credit = "L. Liu and L. Shao, University of Sheffield"

    camera: Literal["rgb", "depth"] = "rgb"
    """Which of the two recordings."""
    size: Size = (24, 32)
    """Pixels a side, or [height, width]."""
    crop: Crop = None
    """The part of each frame to keep: [top, bottom, left, right] in pixels."""

    def source(self) -> Source:
        prefix = "M" if self.camera == "rgb" else "K"
        pattern = rf"{prefix}_person_\w+_actionType_\d+\.avi"
        return Source("skig", pattern, f"every subject's {self.camera} archive", page=PAGE)

    def official_count(self) -> int:
        return 1080

    def read(self, data_dir: Path | None) -> Dataset:
        files, size = self.source().files(data_dir), height_width(self.size)
        read = partial(read_video, size=size, crop=self.crop)
        clips = decoded_clips(files, read, ["skig", size, self.crop])
        names = [file.stem for file in files]
        labels = np.array([int(name.rpartition("_")[2]) for name in names])
        return Dataset(Samples(clips, "sets", names), labels)
