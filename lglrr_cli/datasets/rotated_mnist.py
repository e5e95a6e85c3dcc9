"""The published rotated MNIST."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import ImageBenchmark
from lglrr_cli.datasets.storage.cache import cached_array
from lglrr_cli.datasets.storage.official import checked, unexpected
from lglrr_cli.datasets.storage.source import Source
from lglrr_cli.features.pictures import resized
from lglrr_cli.samples import Dataset, Samples

URL = "http://www.iro.umontreal.ca/~lisa/icml2007data/mnist_rotation_new.zip"
CHECKSUM = "md5:0f9a947ff3d30e95cd685462cbf3b847"


@dataclass(frozen=True, kw_only=True)
class RotatedMnist(ImageBenchmark):
    """Handwritten digits at random angles, 28 x 28."""

    credit = "H. Larochelle, D. Erhan, A. Courville, J. Bergstra and Y. Bengio"

    split: Literal["train", "test"] = "train"
    """12,000 or 50,000 digits."""

    @property
    def source(self) -> Source:
        part = "train_valid" if self.split == "train" else "test"
        pattern = rf"mnist_all_rotation_normalized_float_{part}\.amat"
        return Source("rotated-mnist", pattern, "mnist_rotation_new.zip", (URL,), CHECKSUM)

    @property
    def official_count(self) -> int:
        return 12_000 if self.split == "train" else 50_000

    def read(self, data_dir: Path | None) -> Dataset:
        file = self.source.file(data_dir)
        rows = cached_array([file], "rotated-mnist", lambda: _parse(file))
        images = resized(rows[:, :-1].reshape(-1, 28, 28), self.size)
        names = [f"{self.split}/{i}" for i in range(len(rows))]
        return Dataset(Samples(images, "images", names), rows[:, -1].astype(int))


def _parse(file: Path) -> Array:
    try:
        with warnings.catch_warnings(action="ignore"):  # An empty file is refused below.
            rows = checked(file, np.loadtxt(file, np.float32, ndmin=2), (None, 785))
    except ValueError:
        raise unexpected(file, "does not hold rows of 784 pixels and a label") from None
    if not np.isin(rows[:, -1], range(10)).all():
        raise unexpected(file, "does not end each row with a digit")
    return rows
