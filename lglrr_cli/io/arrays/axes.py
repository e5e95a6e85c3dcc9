"""What an array's axes mean: vectors, images, sets or bases."""

from collections.abc import Callable
from dataclasses import replace
from math import prod

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.settings import Settings
from lglrr_cli.samples import Dataset, Kind, Samples, as_csr, as_dense, frame_shape, row_numbers
from lglrr_cli.support.words import dimensions

# Picks one of the possible readings, each given in words, of the thing that is named. It may also
# go by the number of samples that each gives.
Choose = Callable[[dict[str, str], str, dict[str, int]], Kind]

_CHANNELS = (1, 3, 4)
# Bases that went through float32 or four decimals are still bases.
_ORTHONORMAL_TOLERANCE = 2e-3


def require_axis(axis: int, ndim: int, what: str) -> int:
    """`axis`, counted from the first."""
    if not -ndim <= axis < ndim:
        raise InputError(f"{what} has no axis {axis}; give one from 0 to {ndim - 1}")
    return axis % ndim


def from_array(
    array: Matrix, key: str, axis: int | None, settings: Settings, choose: Choose
) -> Dataset:
    """Samples along `axis`, by default the first. With the last, sets are in MATLAB's order."""
    what = f"'{key}' ({dimensions(array.shape)})"
    stays_sparse = sparse.issparse(array) and settings.as_ in (None, "vectors")
    array = array if stays_sparse else as_dense(array)
    sample_axes = len(settings.model_shape) + (settings.as_ == "sets")
    if settings.model_shape and array.ndim == sample_axes and not settings.window:  # A lone sample.
        array = np.expand_dims(array, require_axis(axis or 0, array.ndim + 1, what))
    if axis is None and array.ndim == 3 and settings.as_ in (None, "bases"):
        axis = -1 if not are_bases(array) and are_bases(np.moveaxis(array, -1, 0)) else 0
    axis = require_axis(axis or 0, array.ndim, what)
    is_last = axis == array.ndim - 1
    if stays_sparse:
        samples = Samples(as_csr(array.T) if axis else array, "vectors", [])
    else:
        data = np.moveaxis(array, axis, 0)
        # Around a middle axis lie coordinates and time, as in trajectories, and no picture.
        is_middle = axis > 0 and not is_last
        kind = _stated(settings) or (
            "vectors" if is_middle else _kind(data, what, settings, choose)
        )
        if kind == "sets" and is_last and data.ndim > 2:
            data = np.moveaxis(data, -1, 1)
        samples = Samples(_shaped(data, kind, what), kind, [])
    where = (
        ("a row", "a column")[axis] if array.ndim == 2 else f"along its {_ordinal(axis, is_last)}"
    )
    return Dataset(
        replace(samples, names=row_numbers(len(samples))),
        notes=(f"from {what}, a sample {where}",),
        sources=(settings.path,),
        learned={"model_axis": -1 if is_last else axis},
    )


def _ordinal(axis: int, is_last: bool) -> str:
    return "last axis" if is_last else f"axis {axis}" if axis else "first axis"


def _stated(settings: Settings) -> Kind | None:
    return "vectors" if settings.as_ == "pixels" else settings.as_


def from_list(items: list[Array], key: str, settings: Settings, choose: Choose) -> Dataset:
    """An array a sample, where pictures may differ in size. `transpose` puts frames last."""
    what = f"'{key}' ({len(items)} arrays, the first {dimensions(items[0].shape)})"
    notes = [f"from {what}, an array a sample"]
    ndim = max(item.ndim for item in items)
    # MATLAB drops a last axis of length one, as of a clip with a single frame.
    items = [item.reshape(item.shape + (1,) * (ndim - item.ndim)) for item in items]
    varying = np.flatnonzero(np.ptp([item.shape for item in items], axis=0)).tolist()
    kind = _stated(settings) or _list_kind(items, varying, what, choose)
    if kind == "sets" and ndim > 1:
        last = settings.transpose
        if last is None:
            last = _frames_are_last(items[0].shape, varying)
        items = [np.moveaxis(item, -1, 0) for item in items] if last else items
        notes.append(f"frames along the {'last' if last else 'first'} axis of each")
    items = [_shaped(item[None], kind, what)[0] for item in items]
    shapes = sorted({frame_shape(item.shape, kind) for item in items})
    are_pictures = kind != "bases" and len(shapes[0]) > 1
    if len(shapes) > 1 and not are_pictures:
        sizes = " and ".join(map(dimensions, shapes[:2]))
        raise InputError(f"{what} mixes sizes such as {sizes}; give all {kind} one size")
    data = items if kind in ("images", "sets") else np.stack(items)
    samples = Samples(data, kind, row_numbers(len(items)))
    return Dataset(samples, notes=tuple(notes), sources=(settings.path,))


def _kind(data: Array, what: str, settings: Settings, choose: Choose) -> Kind:
    n, *shape = data.shape
    if data.ndim == 2:
        return "vectors"
    if data.ndim == 3 and are_bases(data):
        return "bases"
    if data.ndim == 3 and settings.window:
        return "images"
    if data.ndim == 4 and shape[-1] in _CHANNELS:
        return "images"
    if data.ndim > 4 or (data.ndim == 4 and shape[0] not in (1, 3)):
        return "sets"
    images, sets = f"{n} images of {dimensions(shape)}", f"{n} sets of {shape[0]} frames"
    readings = {"images": images, "sets": sets}
    if data.ndim == 3:
        readings["pixels"] = "the pixels of a cube"
    return choose(readings, what, {})


def _list_kind(items: list[Array], varying: list[int], what: str, choose: Choose) -> Kind:
    shape = items[0].shape
    if max(shape) == prod(shape) and not varying:
        return "vectors"
    if len(shape) > 2:
        # MATLAB's imread gives a grey photograph among colour ones a single plane.
        is_colour = len(shape) == 3 and {item.shape[-1] for item in items} - {1} == {3}
        return "images" if is_colour else "sets"
    if are_bases(items):
        return "bases"
    if len(varying) == 1:
        return "sets"
    return choose({"images": "an image an array", "sets": "a set an array"}, what, {})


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


def are_bases(slices: Array | list[Array]) -> bool:
    """Whether most of the first slices are orthonormal; a few may be faulty."""

    def is_basis(matrix: Array) -> bool:
        tall = np.asarray(matrix if matrix.shape[0] > matrix.shape[1] else matrix.T, np.float64)
        with np.errstate(all="ignore"):
            lengths = np.einsum("ij,ij->j", tall, tall)
            if not np.allclose(lengths, 1, atol=_ORTHONORMAL_TOLERANCE):
                return False
        return np.allclose(tall.T @ tall, np.eye(len(lengths)), atol=_ORTHONORMAL_TOLERANCE)

    return bool(np.mean([is_basis(matrix) for matrix in slices[:9]]) > 0.5)
