"""The settings that labelled data sets share: which classes, which samples, and image sets."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StrictInt

from lglrr_cli.arrays import Array
from lglrr_cli.datasets import sampling
from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.loader import Draw, Loader
from lglrr_cli.datasets.storage.source import Source
from lglrr_cli.errors import InputError
from lglrr_cli.parameters import allowed

MAX_SIDE = 1024

Count = Annotated[int, Field(ge=1)]
Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Classes = Annotated[Count | Annotated[tuple[StrictInt | str, ...], Field(min_length=1)] | None, allowed(grid=(2, 3, 5))]
Size = Annotated[Side | tuple[Side, Side] | None, allowed(grid=(16, 24, 32))]
Crop = tuple[StrictInt, StrictInt, StrictInt, StrictInt] | None
Negate = Annotated[float, allowed(ge=0, le=1, grid=(0, 0.1, 0.25, 0.5))]


def height_width(size: int | tuple[int, int] | None) -> tuple[int, int] | None:
    return (size, size) if isinstance(size, int) else size


@dataclass(frozen=True, kw_only=True)
class Benchmark(Loader):
    """A fixed pool of labelled samples, from which each seed draws."""

    classes: Classes = None
    """How many classes, or a list of them; all by default."""
    pick: Literal["first", "last", "random"] = "first"
    """Which classes, when `classes` is a number."""
    per_class: Count | None = None
    """Samples of each class, before any sets are cut; all by default."""
    choose: Literal["first", "random"] = "first"
    """Which samples `per_class` keeps."""
    negate: Negate = 0.0
    """The share of samples multiplied by -1."""

    @abstractmethod
    def source(self) -> Source:
        """The files that `read` needs."""

    @abstractmethod
    def read(self, data_dir: Path | None) -> Dataset:
        """All samples, with labels."""

    def official_count(self) -> int | None:
        """How many samples the complete files give, where `read` does not check that itself."""
        return None

    def status(self, data_dir: Path | None) -> str:
        return self.source().status(data_dir)

    def open(self, data_dir: Path | None) -> list[Draw]:
        pool = self.read(data_dir)
        if (official := self.official_count()) not in (None, len(pool.samples)):
            count = f"the files hold {len(pool.samples)} samples, not {official}"
            # "All classes" or "the last five" of an incomplete copy would be another benchmark.
            if not isinstance(self.classes, tuple):
                raise InputError(
                    f"{self.source().folder}: {count}; replace them with all, or list the "
                    "classes to use, as in classes: [1, 2, 3]"
                )
            pool = replace(pool, notes=(*pool.notes, count))
        return [partial(self._draw, pool)]

    def shape(self, chosen: Dataset, rng: np.random.Generator) -> Dataset:
        """What becomes of the chosen samples."""
        return chosen

    def _draw(self, pool: Dataset, seed: int) -> Dataset:
        # A stream for each choice, so that sweeping one setting leaves the others' choices alone.
        for_classes, for_members, for_shape, for_signs = np.random.default_rng(seed).spawn(4)
        labels: Array = np.asarray(pool.labels)
        classes = sampling.pick_classes(labels, self.classes, self.pick, for_classes)
        shuffle = for_members if self.choose == "random" else None
        index = sampling.pick_members(labels, classes, self.per_class, shuffle)
        if len(index) < len(labels):
            pool = replace(pool, samples=pool.samples.take(index), labels=labels[index])
        return sampling.negated(self.shape(pool, for_shape), self.negate, for_signs)


@dataclass(frozen=True, kw_only=True)
class ImageBenchmark(Benchmark):
    """Labelled images, which may be cut into image sets."""

    size: Size = None
    """Pixels a side, or [height, width]."""
    set_size: Annotated[Count | None, allowed(grid=(4, 8, 12, 20))] = None
    """Cut each class into disjoint sets of this many."""
    overlapping_sets: Count | None = None
    """Draw this many sets of `set_size`, which may share images."""

    def __post_init__(self) -> None:
        if self.overlapping_sets and not self.set_size:
            raise InputError("overlapping_sets needs set_size, the number of images in a set")

    def shape(self, chosen: Dataset, rng: np.random.Generator) -> Dataset:
        if self.set_size is None:
            return chosen
        return sampling.image_sets(chosen, self.set_size, self.overlapping_sets, rng)
