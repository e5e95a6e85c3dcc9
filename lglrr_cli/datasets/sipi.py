"""The rotated textures of the USC-SIPI image database."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import ImageBenchmark, height_width
from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.storage.decoding import checked, decoded_images
from lglrr_cli.datasets.pixels import resized
from lglrr_cli.datasets.storage.source import Source
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Samples

URL = "https://sipi.usc.edu/database/rotate.tar.gz"
PHOTOGRAPHS = Source("sipi-rotated", r"[a-z]+\.\d{3}(\.tiff?)?", "rotate.tar.gz", (URL,))
N_TEXTURES, N_ANGLES, SIDE = 13, 7, 512


@dataclass(frozen=True, kw_only=True)
class Sipi(ImageBenchmark):
    """Tiles of 13 textures, each photographed at 7 angles."""

    credit = "USC-SIPI Image Database, after photographs by P. Brodatz"

    tile: Annotated[int, allowed(ge=8, le=SIDE, grid=(64, 128))] = 128
    """The side of the tiles cut from each photograph."""

    def source(self) -> Source:
        return PHOTOGRAPHS

    def official_count(self) -> int:
        return N_TEXTURES * N_ANGLES * (SIDE // self.tile) ** 2

    def read(self, data_dir: Path | None) -> Dataset:
        photographs, titles = read_photographs(PHOTOGRAPHS.files(data_dir))
        n, side = SIDE // self.tile, self.tile
        grid = photographs[:, : n * side, : n * side].reshape(-1, n, side, n, side)
        tiles = resized(grid.swapaxes(2, 3).reshape(-1, side, side), height_width(self.size))
        names = [f"{title}/tile{i}" for title in titles for i in range(n * n)]
        labels = np.array([name.partition(".")[0] for name in names])
        return Dataset(Samples(tiles, "images", names), labels)


def read_photographs(files: list[Path]) -> tuple[Array, list[str]]:
    """The images, and titles such as `bark.030`."""
    titles = [".".join(file.name.lower().split(".")[:2]) for file in files]
    return checked(files[0], decoded_images(files, None), (None, SIDE, SIDE)), titles
