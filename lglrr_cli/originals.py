"""The real pictures behind samples, which are kept only small and grey."""

import hashlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lglrr_cli.arrays import Array


class Source(ABC):
    """A file or an array that holds pictures."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash of all that decides its pictures."""

    @abstractmethod
    def pictures(self, frames: slice, at_least: int | None) -> Iterator[Array]:
        """Upright, grey or RGB, from 0 to 255. They may come shrunk, to `at_least` a side."""

    @cached_property
    def thumbnails(self) -> dict[int, Array]:
        """Small copies of frames, kept by whoever made them so that a file is read once."""
        return {}


class Original(NamedTuple):
    """One picture: an image, or a frame of a set."""

    source: Source
    frame: int = 0


class ArraySource(Source):
    """Pictures along the first axis, whose values go from `black` to `white`."""

    def __init__(self, array: Array, black: float, white: float) -> None:
        self.array, self.black, self.white = array, black, white

    @cached_property
    def digest(self) -> str:
        about = repr((self.array.dtype.str, self.array.shape, self.black, self.white))
        digest = hashlib.sha256(about.encode())
        digest.update(np.ascontiguousarray(self.array).data)
        return digest.hexdigest()

    def pictures(self, frames: slice, at_least: int | None) -> Iterator[Array]:
        for picture in self.array[frames]:
            yield (picture.astype(np.float32) - self.black) * (255 / (self.white - self.black))


def array_originals(batches: Sequence[Array]) -> list[list[Original]]:
    """The pictures of each batch. Unless they are bytes, their range is read from all values."""
    black, white = 0.0, 255.0
    if any(batch.dtype != np.uint8 for batch in batches):
        finite = (batch[np.isfinite(batch)] for batch in batches)
        ends = np.array(
            [(values.min(initial=0), values.max(initial=0)) for values in finite], float
        )
        # A power of two, so that other pictures of the same kind get the same range.
        black, white = float(ends.min()), float(2 ** np.ceil(np.log2(ends.max() or 1)))
    sources = [ArraySource(batch, black, white) for batch in batches]
    return [[Original(source, i) for i in range(len(source.array))] for source in sources]


def read_originals(
    originals: Sequence[Original], at_least: int | None = None
) -> Iterator[tuple[int, Array]]:
    """Each picture in RGB bytes, with its position in `originals`.

    They come one at a time and source by source, so that a video is decoded once.
    """
    wanted: dict[Source, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, (source, frame) in enumerate(originals):
        wanted[source][frame].append(position)
    for source, positions in wanted.items():
        first = min(positions)
        pictures = source.pictures(slice(first, max(positions) + 1), at_least)
        for frame, picture in enumerate(pictures, first):
            for position in positions.get(frame, ()):
                yield position, _rgb_bytes(picture)


def _rgb_bytes(picture: Array) -> Array:
    if picture.dtype != np.uint8:
        picture = picture.round().clip(0, 255).astype(np.uint8)
    return picture if picture.ndim == 3 else np.stack([picture] * 3, axis=-1)
