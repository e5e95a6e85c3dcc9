"""The rotated textures of the USC-SIPI image database, and synthetic pans across them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.loader import Benchmark, ImageBenchmark
from lglrr_cli.datasets.storage.decoding import decoded_images
from lglrr_cli.datasets.storage.official import checked
from lglrr_cli.datasets.storage.source import DataFiles
from lglrr_cli.errors import InputError
from lglrr_cli.features.pictures import resized
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Dataset, Samples
from lglrr_cli.support.memory import require_memory

URL = "https://sipi.usc.edu/database/rotate.tar.gz"
PHOTOGRAPHS = DataFiles("sipi-rotated", r"[a-z]+\.\d{3}(\.tiff?)?", "rotate.tar.gz", (URL,))
UPRIGHT = replace(PHOTOGRAPHS, pattern=r"[a-z]+\.000(\.tiff?)?")
N_TEXTURES, N_ANGLES, SIDE = 13, 7, 512
CLIPS_PER_TEXTURE = 100


@dataclass(frozen=True, kw_only=True)
class Sipi(ImageBenchmark):
    """Tiles of 13 textures, each photographed at 7 angles."""

    credit = "USC-SIPI Image Database, after photographs by P. Brodatz"
    source = PHOTOGRAPHS

    tile: Annotated[int, allowed(ge=8, le=SIDE, grid=(64, 128))] = 128
    """The side of the tiles cut from each photograph."""

    @property
    def official_count(self) -> int:
        return N_TEXTURES * N_ANGLES * (SIDE // self.tile) ** 2

    def read(self, data_dir: Path | None) -> Dataset:
        photographs, titles = _read_photographs(PHOTOGRAPHS.files(data_dir))
        n, side = SIDE // self.tile, self.tile
        grid = photographs[:, : n * side, : n * side].reshape(-1, n, side, n, side)
        tiles = resized(grid.swapaxes(2, 3).reshape(-1, side, side), self.size)
        names = [f"{title}/tile{i}" for title in titles for i in range(n * n)]
        labels = np.array([name.partition(".")[0] for name in names])
        return Dataset(Samples(tiles, "images", names), labels)


@dataclass(frozen=True, kw_only=True)
class SipiPans(Benchmark):
    """Synthetic clips: a window slides over a SIPI texture, from a random place and direction."""

    credit = f"synthetic, from the {Sipi.credit}"
    source = UPRIGHT
    official_count = N_TEXTURES * CLIPS_PER_TEXTURE

    size: Annotated[int, allowed(ge=2, grid=(16, 24, 32))] = 24
    """The window's side in pixels."""
    frames: Annotated[int, allowed(ge=1, grid=(20, 50, 100))] = 50
    """In each clip."""
    speed: Annotated[float, allowed(gt=0, grid=(1, 2, 4))] = 2.0
    """Pixels a frame."""

    def __post_init__(self) -> None:
        if self.size + self.speed * (self.frames - 1) > SIDE:
            raise InputError(
                f"the window would leave the texture of {SIDE} pixels; lower size, frames or speed"
            )

    def read(self, data_dir: Path | None) -> Dataset:
        photographs, titles = _read_photographs(UPRIGHT.files(data_dir))
        texture = np.repeat(np.arange(len(titles)), CLIPS_PER_TEXTURE)
        require_memory("clips of this size", len(texture) * self.frames * self.size**2)
        rng = np.random.default_rng(0)  # One fixed pool of clips, as a recorded data set has.
        heading = rng.uniform(0, 2 * np.pi, (len(texture), 1))
        path = np.stack([np.sin(heading), np.cos(heading)]) * self.speed * np.arange(self.frames)
        path -= path.min(axis=2, keepdims=True)
        path += rng.uniform(0, SIDE - self.size - path.max(axis=2, keepdims=True))
        top, left = np.rint(path).astype(int)
        windows = sliding_window_view(photographs, (self.size, self.size), axis=(1, 2))
        labels = np.array([title.partition(".")[0] for title in titles])[texture]
        names = [f"{label}/pan{i % CLIPS_PER_TEXTURE}" for i, label in enumerate(labels)]
        samples = Samples(windows[texture[:, None], top, left], "sets", names)
        return Dataset(samples, labels, notes=("synthetic pans across still textures",))


def _read_photographs(files: list[Path]) -> tuple[Array, list[str]]:
    """The images, and titles such as `bark.030`."""
    titles = [".".join(file.name.lower().split(".")[:2]) for file in files]
    return checked(files[0], decoded_images(files, None), (None, SIDE, SIDE)), titles
