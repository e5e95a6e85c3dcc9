"""Decoding many files into small grey pictures, for benchmarks and users' folders alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from os.path import commonpath
from pathlib import Path

import numpy as np
from tqdm import tqdm

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.features.pictures import height_width, middle, resized
from lglrr_cli.io.pictures.reading import EVERY_FRAME, is_clip, is_video, read_pictures
from lglrr_cli.io.samples.folders import files_of
from lglrr_cli.support.cache import cached_array, trim_cache
from lglrr_cli.support.memory import process_memory, require_memory
from lglrr_cli.support.words import listing

NO_FRAMES = "it has none of the frames asked for"


@dataclass(frozen=True)
class Reduction:
    """What is kept of a file: its grey, cut to `crop` and resized, and of a clip these `frames`.

    With `aspect`, the widest middle part with that width over height is what is resized.
    """

    size: int | tuple[int, int] | None = None
    crop: tuple[int, int, int, int] | None = None
    frames: slice | None = None
    aspect: float | None = None

    def read(self, path: Path) -> Array:
        """`(frames, height, width)`. A video, which is slow to decode, is cached."""
        if is_video(path) and path.is_file():
            key = [height_width(self.size), self.crop, self.frames, self.aspect]
            return cached_array([path], key, lambda: self._decode(path), trim=False)
        return self._decode(path)

    def apply(self, pictures: Array, source: Path) -> Array:
        """A batch of pictures, cropped and resized."""
        height, width = pictures.shape[1:3]
        top, bottom, left, right = self.crop or (0, height, 0, width)
        if not (0 <= top < bottom <= height and 0 <= left < right <= width):
            raise InputError(
                f"crop {[top, bottom, left, right]} does not lie within {source}, which is "
                f"{height} high and {width} wide; give top, bottom, left, right in pixels"
            )
        return resized(middle(pictures[:, top:bottom, left:right], self.aspect), self.size)

    def _decode(self, path: Path) -> Array:
        frames = self.frames if self.frames and is_clip(path) else EVERY_FRAME
        # A slice that counts from the end has to wait until the length is known.
        from_end = any(bound is not None and bound < 0 for bound in (frames.start, frames.stop))
        early, late = (EVERY_FRAME, frames) if from_end else (frames, EVERY_FRAME)
        # Into one growing array: small ones, left between the decoder's large buffers, would
        # fragment the heap until every full frame stayed in memory.
        runs = groupby(self._reduced_frames(path, early), lambda frame: (frame.dtype, frame.shape))
        parts = [np.fromiter(alike, layout) for layout, alike in runs]
        if len({part.shape[1:] for part in parts}) > 1:
            raise InputError(f"the frames of {path} differ in size; set size")
        if not parts or not len(clip := np.concatenate(parts)[late]):
            raise UnreadableError(path, NO_FRAMES)
        return clip

    def _reduced_frames(self, path: Path, frames: slice) -> Iterator[Array]:
        batches = (self.apply(batch, path) for batch in read_pictures(path, frames, luma=True))
        for count, frame in enumerate(chain.from_iterable(batches), 1):
            if count % 100 == 0:
                require_memory(f"the frames of {path}", count * frame.nbytes)
            yield frame


def decode(
    members: Sequence[Path | list[Path]], read: Callable[[Path], Array]
) -> tuple[dict[int, Array], dict[int, str]]:
    """By position, the frames of each file or list of files, and why the others have none."""
    clips, causes = {}, {}
    held, limit = 0, process_memory() // 2
    try:
        for i, member in enumerate(tqdm(members, "reading", leave=False, delay=1, disable=None)):
            parts, problems = [], []
            for file in files_of(member):
                try:
                    parts.append(read(file))
                except UnreadableError as error:
                    place = f"{file.name}: " if isinstance(member, list) else ""
                    problems.append(place + error.reason)
            if problems or not parts:
                causes[i] = "; ".join(problems) or NO_FRAMES
            else:
                clips[i] = np.concatenate(parts)
                held += clips[i].nbytes
                require_memory(f"the first {i + 1} samples", held, limit)
    finally:
        trim_cache()
    return clips, causes


def decoded_clips(files: Sequence[Path], read: Callable[[Path], Array]) -> list[Array]:
    """The frames of each of a benchmark's files, which must all be sound and of one size."""
    clips, causes = decode(files, read)
    if damaged := [f"{files[i].name} ({cause})" for i, cause in causes.items()]:
        raise InputError(
            f"cannot read {listing(damaged, 50)}; replace them with sound copies, "
            f"below {commonpath(files)}"
        )
    for i, clip in clips.items():
        if clip.shape[1:] != clips[0].shape[1:]:
            raise InputError(
                f"{files[i]} is {clip.shape[1:]} pixels, but the files before it are "
                f"{clips[0].shape[1:]}; set size"
            )
    return list(clips.values())


def decoded_images(files: Sequence[Path], size: int | tuple[int, int] | None) -> Array:
    """A benchmark's images, cached together."""
    read = Reduction(size, frames=slice(1)).read
    key = ["images", height_width(size)]
    return cached_array(files, key, lambda: np.concatenate(decoded_clips(files, read)))
