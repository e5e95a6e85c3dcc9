"""Synthetic clips that pan across still textures. They are not DynTex++."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lglrr_cli.datasets.loader import Benchmark
from lglrr_cli.samples import Dataset
from lglrr_cli.memory import require_memory
from lglrr_cli.datasets.sipi import N_TEXTURES, PHOTOGRAPHS, SIDE, Sipi, read_photographs
from lglrr_cli.datasets.storage.source import Source
from lglrr_cli.errors import InputError
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Samples

UPRIGHT = replace(PHOTOGRAPHS, pattern=r"[a-z]+\.000(\.tiff?)?")
CLIPS_PER_TEXTURE = 100


@dataclass(frozen=True, kw_only=True)
class SipiPans(Benchmark):
    """Synthetic clips: a window slides over a SIPI texture, from a random place and direction."""

    credit = f"synthetic, from the {Sipi.credit}"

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

    def source(self) -> Source:
        return UPRIGHT

    def official_count(self) -> int:
        return N_TEXTURES * CLIPS_PER_TEXTURE

    def read(self, data_dir: Path | None) -> Dataset:
        photographs, titles = read_photographs(UPRIGHT.files(data_dir))
        texture = np.repeat(np.arange(len(titles)), CLIPS_PER_TEXTURE)
        require_room("clips of this size", len(texture), self.frames, self.size**2, item_bytes=1)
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
