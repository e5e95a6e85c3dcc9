"""Seeded damage to any data set, which shows how robust the methods are."""

from dataclasses import dataclass
from math import prod, sqrt
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import PositiveInt

from lglrr_cli.arrays import Floats
from lglrr_cli.errors import InputError
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Dataset, Samples, Shape, frame_shape
from lglrr_cli.support.memory import require_memory

Share = Annotated[float, allowed(ge=0, lt=1, grid=(0, 0.1, 0.2, 0.4, 0.6))]
# Keeps these random numbers apart from those that drew the data with the same seed.
_STREAM = 1


@dataclass(frozen=True, kw_only=True)
class Corruption:
    """Each kind has random numbers of its own, which are the same at every level.

    So a higher level contains a lower one, and sweeping one kind leaves the others alone.
    """

    outliers: Share = 0.0
    """The share of samples replaced by random values. They keep their labels."""
    noise: Annotated[float, allowed(ge=0, le=1000, grid=(0, 0.1, 0.2, 0.4, 0.8))] = 0.0
    """Gaussian noise, as a share of each sample's length."""
    pixels: Share = 0.0
    """The share of entries replaced by random values."""
    blocks: Share = 0.0
    """The share of each picture that one block of random values covers."""
    missing: Share = 0.0
    """The share of entries that become NaN."""
    shape: tuple[PositiveInt, PositiveInt] | None = None
    """[height, width], for vectors that are pictures, row by row."""

    def apply(self, dataset: Dataset, seed: int) -> Dataset:
        if not (self.outliers or self.noise or self.pixels or self.blocks or self.missing):
            return dataset
        samples = dataset.samples.dense()
        shape = self._frame_shape(samples)
        require_memory("the corrupted samples", 16 * sum(one.size for one in samples.data))
        data = [
            np.array(one, np.result_type(one.dtype, np.float32), order="C") for one in samples.data
        ]
        # Views of `data`, in which every sample is a stack of frames.
        self._damage([data[i].reshape(-1, *shape) for i in samples.usable], seed)
        return dataset.with_samples(
            data=data if isinstance(samples.data, list) else np.stack(data),
            originals=None,
            has_missing=samples.has_missing or self.missing > 0,
        )

    def _frame_shape(self, samples: Samples) -> Shape:
        if samples.kind not in ("vectors", "images", "sets"):
            raise InputError(
                f"{samples.kind} cannot be corrupted; corrupt what they were made from"
            )
        shape = frame_shape(samples.shape, samples.kind)
        if len(shape) > 1:
            return shape
        if self.shape and prod(self.shape) != shape[0]:
            raise InputError(
                f"corrupt.shape {list(self.shape)} has {prod(self.shape):,} pixels, but the "
                f"vectors have {shape[0]:,} numbers"
            )
        if self.blocks and not self.shape:
            raise InputError(
                "corrupt.blocks needs pictures; if these vectors are pictures, give "
                "corrupt.shape: [height, width]"
            )
        return self.shape or shape

    def _damage(self, stacks: list[Floats], seed: int) -> None:
        streams = np.random.default_rng([seed, _STREAM]).spawn(5)
        for_outliers, for_noise, for_pixels, for_blocks, for_missing = streams
        low, high = _value_range(stacks)
        for i in for_outliers.permutation(len(stacks))[: round(self.outliers * len(stacks))]:
            stacks[i][:] = for_outliers.uniform(low, high, stacks[i].shape)
        for stack in stacks:
            if self.noise:
                spread = self.noise * np.sqrt(np.nanmean(np.square(stack, dtype=np.float64)))
                stack += spread * for_noise.standard_normal(stack.shape)
            if self.pixels:
                chosen = for_pixels.random(stack.shape) < self.pixels
                stack[chosen] = for_pixels.uniform(low, high, stack.shape)[chosen]
            if self.blocks:
                _cover(stack, self.blocks, for_blocks.uniform(low, high, stack.shape), for_blocks)
            if self.missing:
                luck = for_missing.random(stack.shape)
                stack[(luck < self.missing) & (luck < luck.max())] = np.nan  # One entry stays.


def _value_range(stacks: list[Floats]) -> tuple[Floats, Floats]:
    """That of all pixels; or for vectors that of each column, as their units may differ."""
    axis = 0 if stacks[0].ndim == 2 else None
    low = np.fmin.reduce([np.fmin.reduce(stack, axis) for stack in stacks])  # These skip NaN.
    high = np.fmax.reduce([np.fmax.reduce(stack, axis) for stack in stacks])
    if np.isinf([low, high]).any():
        raise InputError("the data holds infinity before it is corrupted; replace it")
    return np.nan_to_num(low), np.nan_to_num(high)


def _cover(pictures: Floats, share: float, values: Floats, rng: Generator) -> None:
    """Put `values` into a block of each picture, in the picture's proportions."""
    sides = np.array(pictures.shape[1:3])
    block = np.round(sides * sqrt(share)).astype(int)
    corners = (rng.random((len(pictures), 2)) * (sides - block + 1)).astype(int)
    for i, (top, left) in enumerate(corners):
        place = i, slice(top, top + block[0]), slice(left, left + block[1])
        pictures[place] = values[place]
