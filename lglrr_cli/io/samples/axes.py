"""What an array's axes mean: vectors, images, sets or bases."""

from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.settings import Settings
from lglrr_cli.samples import Dataset, Kind, Samples, are_bases, as_dense, frame_shape, row_numbers
from lglrr_cli.support.words import dimensions

_CHANNELS = (1, 3, 4)


@dataclass(frozen=True)
class Option:
    """One way to read a file, and what it gives in words.

    `axis` holds the samples; in a list of arrays it is None if each array is one. `count` is their
    number, where an option may be told from the others by giving too few. `flag` asks for it, if
    `--as` does not.
    """

    kind: Kind | Literal["pixels"]
    words: str = ""
    axis: int | None = None
    count: int | None = None
    flag: str = ""

    def __str__(self) -> str:
        return f"{self.flag or f'--as {self.kind}'} for {self.words}"


def require_axis(axis: int, ndim: int, what: str) -> int:
    """`axis`, counted from the first."""
    if not -ndim <= axis < ndim:
        raise InputError(f"{what} has no axis {axis}; give one from 0 to {ndim - 1}")
    return axis % ndim


def array_options(array: Matrix, axis: int, settings: Settings) -> list[Option]:
    """What the samples along `axis`, which counts from 0, may be."""
    if settings.as_ or array.ndim == 2 or 0 < axis < array.ndim - 1:
        # Around a middle axis lie coordinates and time, as in trajectories, and no picture.
        return [Option(settings.as_ or "vectors", axis=axis)]
    data = np.moveaxis(array, axis, 0)
    n, *shape = data.shape
    images = Option("images", f"{n} images of {dimensions(shape)}", axis)
    sets = Option("sets", f"{n} sets of {shape[0]} frames", axis)
    if data.ndim == 3:
        if are_bases(data):
            return [Option("bases", axis=axis)]
        pixels = Option("pixels", "the pixels of a cube")
        return [images] if settings.window else [images, sets, pixels]
    if data.ndim == 4 and shape[-1] in _CHANNELS:
        return [images]
    return [images, sets] if data.ndim == 4 and shape[0] in (1, 3) else [sets]


def from_array(array: Matrix, what: str, kind: Kind, axis: int, frames_axis: int | None) -> Dataset:
    """Samples along `axis`, which counts from 0. With the last, sets are in MATLAB's order."""
    is_last, frames = axis == array.ndim - 1, ""
    if sparse.issparse(array) and kind == "vectors":
        data = array.T.tocsr() if axis else array
    else:
        data = np.moveaxis(as_dense(array), axis, 0)
        if kind == "sets" and data.ndim > 2:
            usual = axis - 1 if is_last else int(axis == 0)
            along = require_axis(usual if frames_axis is None else frames_axis, data.ndim, what)
            if along == axis:
                raise InputError(
                    f"{what} cannot have both samples and frames along its axis {axis}; "
                    "give --axis for the samples (in a config, 'axis')"
                )
            data = np.moveaxis(as_dense(array), (axis, along), (0, 1))
            frames = f", and frames along axis {along} (--frames-axis)"
        data = _shaped(data, kind, what)
    if array.ndim == 2:
        where = "a column" if axis else "a row"
    elif is_last:
        where = "along its last axis"
    else:
        where = f"along its axis {axis}" if axis else "along its first axis"
    samples = Samples(data, kind, row_numbers(data.shape[0]))
    note = f"from {what}, a sample {where}{frames}"
    return Dataset(samples, notes=(note,), axis=-1 if is_last else axis)


def without_padding(dataset: Dataset) -> Dataset:
    """Each set without the frames of nothing but NaN that make it as long as the others."""
    sets, count = list(dataset.samples.data), 0
    for i, frames in enumerate(sets):
        if len(frames) and (np.isnan(frames[0]).all() or np.isnan(frames[-1]).all()):
            real = np.flatnonzero(~np.isnan(frames).reshape(len(frames), -1).all(axis=1))
            sets[i] = frames[real[0] : real[-1] + 1] if len(real) else frames
            count += len(frames) - len(sets[i])
    note = f"frames of NaN left out as padding: {count:,}"
    return dataset.with_samples(data=sets).noting(note) if count else dataset


def list_options(items: list[Matrix], settings: Settings) -> list[Option]:
    """What the arrays may be, if each is a sample."""
    if settings.as_:
        return [Option(settings.as_)]
    items, varying = _aligned(items)
    shape = items[0].shape
    images, sets = Option("images", "an image an array"), Option("sets", "a set an array")
    if max(shape) == prod(shape) and not varying:
        return [Option("vectors")]
    if len(shape) > 2:
        # MATLAB's imread gives a grey photograph among colour ones a single plane.
        is_colour = len(shape) == 3 and {item.shape[-1] for item in items} - {1} == {3}
        return [images if is_colour else sets]
    if are_bases(items):
        return [Option("bases")]
    return [sets] if len(varying) == 1 else [images, sets]


def from_list(items: list[Matrix], what: str, kind: Kind, frames_axis: int | None) -> Dataset:
    """An array a sample, where pictures may differ in size."""
    notes = [f"from {what}, an array a sample"]
    items, varying = _aligned(items)
    if kind == "sets" and items[0].ndim > 1:
        if frames_axis is None:
            frames_axis = -1 if _frames_are_last(items[0].shape, varying) else 0
        along = require_axis(frames_axis, items[0].ndim, f"each array of {what}")
        items = [np.moveaxis(item, along, 0) for item in items]
        notes.append(f"frames along axis {along} of each (--frames-axis)")
    items = [_shaped(item[None], kind, what)[0] for item in items]
    shapes = sorted({frame_shape(item.shape, kind) for item in items})
    are_pictures = kind != "bases" and len(shapes[0]) > 1
    if len(shapes) > 1 and not are_pictures:
        sizes = " and ".join(map(dimensions, shapes[:2]))
        raise InputError(f"{what} mixes sizes such as {sizes}; give all {kind} one size")
    data = items if kind in ("images", "sets") else np.stack(items)
    return Dataset(Samples(data, kind, row_numbers(len(items))), notes=tuple(notes))


def _aligned(items: list[Matrix]) -> tuple[list[Array], list[int]]:
    """The arrays, dense and with equally many axes, and the axes whose length varies."""
    ndim = max(item.ndim for item in items)
    # MATLAB drops a last axis of length one, as of a clip with a single frame.
    items = [as_dense(item).reshape(item.shape + (1,) * (ndim - item.ndim)) for item in items]
    return items, np.flatnonzero(np.ptp([item.shape for item in items], axis=0)).tolist()


def _frames_are_last(shape: tuple[int, ...], varying: list[int]) -> bool:
    """Whether the last axis counts frames: it alone varies, or else is shorter, or not a side."""
    if varying in ([0], [len(shape) - 1]):
        return varying != [0]
    if len(shape) == 2:
        return shape[1] < shape[0]
    is_colour_last = len(shape) == 4 and shape[-1] in _CHANNELS
    ends_in_square = shape[1] == shape[2] and shape[0] != shape[1]
    return not (is_colour_last or ends_in_square)


def _shaped(data: Array, kind: Kind, what: str) -> Array:
    """`data` with the axes that `kind` has, and colour, if there is any, along the last."""
    if kind == "vectors":
        return data.reshape(len(data), -1)
    picture_axes = {"images": 3, "sets": 4}.get(kind)
    if picture_axes and data.ndim == picture_axes + 1:
        for axis in (-1, -3):
            if data.shape[axis] in _CHANNELS:
                planes = np.moveaxis(data, axis, -1)
                return planes[..., 0] if data.shape[axis] == 1 else planes[..., :3]
    if data.ndim not in (3, picture_axes):
        axes = {"images": "height x width", "sets": "frames x ...", "bases": "d x p"}[kind]
        raise InputError(f"{what} cannot be read as {kind}, which need the axes n x {axes}")
    return data.mT if kind == "bases" and data.shape[1] < data.shape[2] else data
