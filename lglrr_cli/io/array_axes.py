"""What an array's axes mean: vectors, images, sets or bases."""

from math import prod

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.files.reading import Reading, dimensions
from lglrr_cli.io.settings import Purpose, Settings
from lglrr_cli.errors import InputError
from lglrr_cli.samples import Kind, row_numbers

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
_CHANNELS = (1, 3, 4)
# Bases that went through float32 or four decimals are still bases.
_ORTHONORMAL_TOLERANCE = 2e-3


def from_array(
    array: Array, key: str, transpose: bool | None, settings: Settings, purpose: Purpose
) -> Reading:
    """Samples along the first axis, or with `transpose` in MATLAB's order, along the last."""
    what = f"'{key}' ({dimensions(array.shape)})"
    if transpose is None and array.ndim == 3 and settings.as_ in (None, "bases"):
        transpose = not _are_bases(array) and _are_bases(np.moveaxis(array, -1, 0))
    data = np.moveaxis(array, -1, 0) if transpose else array
    kind = settings.as_ or _kind(data, what, settings, purpose)
    if kind == "sets" and transpose and data.ndim > 2:
        data = np.moveaxis(data, -1, 1)
    axis = "last" if transpose else "first"
    where = f"a {'column' if transpose else 'row'}" if array.ndim == 2 else f"along its {axis} axis"
    notes = [f"from {what}, a sample {where}"]
    return Reading(_shaped(data, kind, what), kind, row_numbers(len(data)), notes=notes)


def from_list(
    items: list[Array], key: str, transpose: bool | None, settings: Settings, purpose: Purpose
) -> Reading:
    """An array a sample. `transpose` says that a set's frames lie along its last axis."""
    what = f"'{key}' ({len(items)} arrays, the first {dimensions(items[0].shape)})"
    names, notes = row_numbers(len(items)), [f"from {what}, an array a sample"]
    ndim = max(item.ndim for item in items)
    # MATLAB drops a last axis of length one, as of a clip with a single frame.
    items = [item.reshape(item.shape + (1,) * (ndim - item.ndim)) for item in items]
    varying = np.flatnonzero(np.ptp([item.shape for item in items], axis=0)).tolist()
    kind = settings.as_ or _list_kind(items, varying, what, purpose)
    if kind == "sets" and ndim > 1:
        last = _frames_are_last(items[0].shape, varying) if transpose is None else transpose
        items = [np.moveaxis(item, -1, 0) for item in items] if last else items
        notes.append(f"frames along the {'last' if last else 'first'} axis of each")
    items = [_shaped(item[None], kind, what)[0] for item in items]
    # Pictures of mixed sizes are resized later.
    shapes = {item.shape[kind == "sets" :] for item in items}
    if len(shapes) > 1 and (kind == "bases" or len(min(shapes)) == 1):
        sizes = " and ".join(map(dimensions, sorted(shapes)[:2]))
        raise InputError(f"{what} mixes sizes such as {sizes}; give all {kind} one size")
    stackable = kind != "sets" and len(shapes) == 1
    return Reading(np.stack(items) if stackable else items, kind, names, notes=notes)


def _kind(data: Array, what: str, settings: Settings, purpose: Purpose) -> Kind:
    n, *shape = data.shape
    if data.ndim == 2:
        return "vectors"
    if data.ndim == 3 and _are_bases(data):
        return "bases"
    if data.ndim == 3 and settings.window:
        return "images"
    if data.ndim == 4 and shape[-1] in _CHANNELS:
        return "images"
    if data.ndim > 4 or (data.ndim == 4 and shape[0] not in (1, 3)):
        return "sets"
    readings: dict[Kind, str] = {
        "images": f"{n} images of {dimensions(tuple(shape))}",
        "sets": f"{n} sets of {shape[0]} frames",
    }
    return purpose.choose(readings, what)


def _list_kind(items: list[Array], varying: list[int], what: str, purpose: Purpose) -> Kind:
    shape = items[0].shape
    if max(shape) == prod(shape) and not varying:
        return "vectors"
    if len(shape) > 2:
        is_colour = len(shape) == 3 and shape[-1] == 3 and 2 not in varying
        return "images" if is_colour else "sets"
    if _are_bases(items):
        return "bases"
    if len(varying) == 1:
        return "sets"
    return purpose.choose({"images": "an image an array", "sets": "a set an array"}, what)


def _frames_are_last(shape: tuple[int, ...], varying: list[int]) -> bool:
    """Sets differ in length, not in frame size. Failing that, frames are fewer, or square."""
    if varying in ([0], [len(shape) - 1]):
        return varying != [0]
    if len(shape) == 2:
        return shape[1] < shape[0]
    is_colour_last = len(shape) == 4 and shape[-1] in _CHANNELS
    return not is_colour_last and not shape[0] != shape[1] == shape[2]


def _shaped(data: Array, kind: Kind, what: str) -> Array:
    """`data` with the axes that `kind` has, colour turned to grey."""
    if kind == "vectors":
        return data.reshape(len(data), -1)
    picture_axes = {"images": 3, "sets": 4}.get(kind)
    if picture_axes and data.ndim == picture_axes + 1:
        for axis in (-1, -3):
            if data.shape[axis] in _CHANNELS:
                planes = np.moveaxis(data, axis, -1)
                return planes[..., 0] if data.shape[axis] == 1 else planes[..., :3] @ _LUMA
    if data.ndim not in (3, picture_axes):
        axes = {"images": "height x width", "sets": "frames x ...", "bases": "d x p"}[kind]
        raise InputError(f"{what} cannot be read as {kind}, which need the axes n x {axes}")
    return data.mT if kind == "bases" and data.shape[1] < data.shape[2] else data


def _are_bases(slices: Array | list[Array]) -> bool:
    """Whether most of the first slices are orthonormal; a few may be faulty."""

    def is_basis(matrix: Array) -> bool:
        tall = np.asarray(matrix if matrix.shape[0] > matrix.shape[1] else matrix.T, np.float64)
        with np.errstate(all="ignore"):
            lengths = np.einsum("ij,ij->j", tall, tall)
            if not np.allclose(lengths, 1, atol=_ORTHONORMAL_TOLERANCE):
                return False
        return np.allclose(tall.T @ tall, np.eye(len(lengths)), atol=_ORTHONORMAL_TOLERANCE)

    return bool(np.mean([is_basis(matrix) for matrix in slices[:9]]) > 0.5)
