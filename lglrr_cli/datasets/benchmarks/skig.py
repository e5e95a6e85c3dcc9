"""The Sheffield Kinect gesture videos."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from lglrr_cli.datasets.loader import Benchmark, Crop, Size
from lglrr_cli.datasets.storage.decoding import Reduction, decoded_clips
from lglrr_cli.datasets.storage.source import DataFiles
from lglrr_cli.samples import Dataset, Samples

PAGE = "http://lshao.staff.shef.ac.uk/data/SheffieldKinectGesture.htm"


@dataclass(frozen=True, kw_only=True)
class Skig(Benchmark):
    """1,080 clips of ten hand gestures."""

    credit = "L. Liu and L. Shao, University of Sheffield"
    official_count = 1080

    camera: Literal["rgb", "depth"] = "rgb"
    """Which of the two recordings."""
    size: Size = (24, 32)
    """Pixels a side, or [height, width]."""
    crop: Crop = None
    """The part of each frame to keep: [top, bottom, left, right] in pixels."""

    @property
    def source(self) -> DataFiles:
        prefix = "M" if self.camera == "rgb" else "K"
        pattern = rf"{prefix}_person_\w+_actionType_\d+\.avi"
        return DataFiles("skig", pattern, f"every subject's {self.camera} .7z archive", page=PAGE)

    def read(self, data_dir: Path | None) -> Dataset:
        files = self.source.files(data_dir)
        clips = decoded_clips(files, Reduction(self.size, self.crop).read)
        names = [file.stem for file in files]
        labels = np.array([int(name.rpartition("_")[2]) for name in names])
        return Dataset(Samples(clips, "sets", names), labels)
