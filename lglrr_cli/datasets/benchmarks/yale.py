"""The cropped faces of the Extended Yale Face Database B."""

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

FOLDER = "extended-yale-b"
N_FACES = 2414
# The makers' own address is reported dead. This copy and its checksum are as third parties report
# them, and are untried.
URL = "https://web.archive.org/web/20220127084451id_/http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/CroppedYale.zip"
CHECKSUM = "sha256:8bbabf3836d077d60626c9ee3c54c2d2851a8d2c15c8b7e13b9bc162e86ea573"
# The pattern leaves out the ambient images and those marked as bad.
PGM = DataFiles(FOLDER, r"yaleB\d\d_P00A[-+]\d+E[-+]\d+\.pgm", "CroppedYale.zip", (URL,), CHECKSUM)
MAT_32 = github_file(
    FOLDER,
    "canyilu/Least-Squares-Regression-for-subspace-clustering",
    "af38286b7c3f",
    "LSR_FS/Data/YaleB.mat",
    "7874d7b175e1c485a95e4559070b63bb5481685db03a1bb781dd15d8d2898f8b",
)
MAT_48 = github_file(
    FOLDER,
    "csjunxu/SubspaceClusteringMethods",
    "bd34d2e17b5d",
    "2016 CVPR SSCOMP/EYaleB/ExtendedYaleB.mat",
    "27381c31d45c36202f30fbef5b3a1e0bb36e6101b5c52123351b7e7ee100355c",
)
# By size: the file, and its variables for pixels and labels.
MATS = {(32, 32): (MAT_32, "fea", "gnd"), (48, 42): (MAT_48, "EYALEB_DATA", "EYALEB_LABEL")}


@dataclass(frozen=True, kw_only=True)
class YaleB(ImageBenchmark):
    """38 people's faces under 64 lights. The classes are 1 to 39 without 14, as in the folders."""

    credit = "A. Georghiades, P. Belhumeur and D. Kriegman; cropped by K.-C. Lee and J. Ho"
    official_count = N_FACES

    size: Size = 32
    form: Literal["mat", "pgm"] = "mat"
    """The MAT files that papers use (size 32 or [48, 42]), or the official images."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.form == "mat" and height_width(self.size) not in MATS:
            raise InputError("the MAT files have size 32 or [48, 42]; for others use form: pgm")

    @property
    def source(self) -> DataFiles:
        size = height_width(self.size)
        return MATS[size][0] if size and self.form == "mat" else PGM

    def read(self, data_dir: Path | None) -> Dataset:
        files, size = self.source.files(data_dir), height_width(self.size)
        if size and self.form == "mat":
            return _read_mat(files[0], size)
        names = [file.stem for file in files]
        labels = np.array([int(name[5:7]) for name in names])
        samples = Samples(decoded_images(files, size), "images", names)
        return Dataset(samples, labels, notes=("from the PGM files",))


def _read_mat(file: Path, size: tuple[int, int]) -> Dataset:
    _, pixel_key, label_key = MATS[size]
    shapes = {pixel_key: (size[0] * size[1], N_FACES), label_key: (1, N_FACES)}
    columns, numbers = mat_arrays(file, **shapes)
    labels = numbers.ravel().astype(int)
    labels[labels >= 14] += 1  # As the folders are numbered, which have no 14.
    names = [f"yaleB{label:02}/{i}" for i, label in enumerate(labels)]
    samples = Samples(from_columns(columns.T, *size), "images", names)
    return Dataset(samples, labels, notes=(f"from {file.name}",))
