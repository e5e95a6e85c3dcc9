"""The Columbia Object Image Library: objects on a turntable, in 72 poses each."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from lglrr_cli.datasets.loader import ImageBenchmark, Size
from lglrr_cli.datasets.storage.decoding import decoded_images
from lglrr_cli.datasets.storage.official import from_columns, mat_arrays
from lglrr_cli.datasets.storage.source import DataFiles, github_file
from lglrr_cli.errors import InputError
from lglrr_cli.features.pictures import height_width
from lglrr_cli.samples import Dataset, Samples

CREDIT = "S. A. Nene, S. K. Nayar and H. Murase, Columbia University"
SITE = "https://cave.cs.columbia.edu/old/databases/SLAM_coil-20_coil-100"
PNG = r"obj\d+__\d+\.png"
PNG_100 = DataFiles(
    "coil-100",
    PNG,
    "coil-100.zip",
    (f"{SITE}/coil-100/coil-100.zip",),
    "sha256:fcb4b8b01c0778f416d8d7a09f45082c4f7075cc74743dcddd5c44307bd4afe7",
)
PNG_20 = DataFiles("coil-20", PNG, "coil-20-proc.zip", (f"{SITE}/coil-20/coil-20-proc.zip",))
MAT_20 = github_file(
    "coil-20",
    "panji1990/Deep-subspace-clustering-networks",
    "4aa83542b883",
    "Data/COIL20.mat",
    "2a35c105dbb327492b90389e55612bcbf39187bc7c408252239903e4ce7d6958",
)
# Exactly the pixels that the PNG files give at 32 x 32, so it may take their place.
REDUCED_100 = "coil-100/coil100_gray32.npz"
REDUCED_SHA256 = "06f77d98cfebe74b83ed2edcfc827eb308137b796406d9ec0974236fc6daa105"


@dataclass(frozen=True, kw_only=True)
class Coil100(ImageBenchmark):
    """100 objects in 72 poses, in grey."""

    credit = CREDIT
    source = PNG_100
    official_count = 7200

    size: Size = 32

    def status(self, data_dir: Path | None) -> str:
        return "present" if self._reduced(data_dir) else super().status(data_dir)

    def read(self, data_dir: Path | None) -> Dataset:
        file = self._reduced(data_dir)
        if not file or hashlib.sha256(file.read_bytes()).hexdigest() != REDUCED_SHA256:
            return _read_pngs(PNG_100.files(data_dir), self.size)
        with np.load(file) as stored:
            images, labels, angles = stored["images"], stored["labels"], stored["angles"]
        names = [f"obj{label}__{angle}" for label, angle in zip(labels, angles, strict=True)]
        note = f"from {file.name}, which holds the same pixels as the PNG files give"
        return Dataset(Samples(images, "images", names), labels.astype(int), notes=(note,))

    def _reduced(self, data_dir: Path | None) -> Path | None:
        if data_dir is None or height_width(self.size) != (32, 32):
            return None
        return file if (file := data_dir / REDUCED_100).is_file() else None


@dataclass(frozen=True, kw_only=True)
class Coil20(ImageBenchmark):
    """20 objects in 72 poses."""

    credit = CREDIT
    official_count = 1440

    size: Size = 32
    form: Literal["png", "mat"] = "png"
    """The official images, or the widely used COIL20.mat."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.form == "mat" and height_width(self.size) not in (None, (32, 32)):
            raise InputError("COIL20.mat is 32 x 32; leave out size, or use form: png")

    @property
    def source(self) -> DataFiles:
        return PNG_20 if self.form == "png" else MAT_20

    def read(self, data_dir: Path | None) -> Dataset:
        if self.form == "png":
            return _read_pngs(PNG_20.files(data_dir), self.size)
        rows, labels = mat_arrays(MAT_20.file(data_dir), fea=(1440, 1024), gnd=(1440, 1))
        labels = labels.ravel().astype(int)
        names = [f"obj{label}__{i % 72}" for i, label in enumerate(labels)]
        samples = Samples(from_columns(rows, 32, 32), "images", names)
        return Dataset(samples, labels, notes=("from COIL20.mat",))


def _read_pngs(files: list[Path], size: Size) -> Dataset:
    names = [file.stem.lower() for file in files]
    labels = np.array([int(name.removeprefix("obj").partition("_")[0]) for name in names])
    samples = Samples(decoded_images(files, size), "images", names)
    return Dataset(samples, labels, notes=("from the PNG files",))
