"""From image sets to points of the Grassmann manifold."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.linalg import principal_axes
from lglrr_cli.support.tiles import Map, slices

LARGEST_DEFAULT_P = 10
# A singular value this far below the largest is rounding noise in float32 input.
_RANK_TOLERANCE = 1e-6
# Down to here the Gram matrix, which squares the condition number, is accurate enough.
_GRAM_TOLERANCE = 1e-3
_NUMBERS_PER_TILE = 500_000
# Above this many frames, finding only the leading vectors is quicker, even one set at a time.
_LONG_SET = 100


def as_sets(given: Any) -> list[Array]:
    """`given` as a list of arrays, if each is `(n_frames, ...)` and all frames have one shape."""
    sets = [np.asarray(one) for one in given]
    if not sets:
        raise InputError("there are no sets")
    for i, one in enumerate(sets):
        if one.dtype.kind not in "buif":
            raise InputError(f"set {i} holds {one.dtype} values, but should hold real numbers")
        if one.ndim < 2 or one.size == 0:
            raise InputError(
                f"set {i} has shape {one.shape}, but should be (n_frames, ...); "
                "for plain vectors use a vector method, such as EnSC"
            )
        if one.shape[1:] != sets[0].shape[1:]:
            raise InputError(
                f"set {i} has shape {one.shape} and set 0 has {sets[0].shape}; "
                "bring all frames to one size"
            )
    return sets


def leading_bases(
    sets: Sequence[Array],
    p: int,
    pixels: Ints | slice = slice(None),
    map: Map = map,
    dtype: type = np.float64,
) -> tuple[Floats, Ints]:
    """Each set's first `p` singular vectors, uncentred, as `(n, d, p)`, and its rank up to `p`.

    A set has its frames along the first axis; `pixels` picks the coordinates to use. Vectors past
    a set's rank are zero. The result is laid out so that `bases.mT` is contiguous. It is worked out
    in float64, and stored as `dtype`.
    """
    sets = as_sets(sets)
    d = sets[0][0].ravel()[pixels].size
    if not 0 < p <= d:
        raise InputError(f"p is {p}, but should be from 1 to {d}, the size of a frame")
    rows: Floats = np.empty((len(sets), p, d), dtype)
    tiles = slices(len(sets), _NUMBERS_PER_TILE // max(one.size for one in sets))
    work = partial(_tile_bases, p, pixels)
    for tile, part in zip(tiles, map(work, [sets[tile] for tile in tiles]), strict=True):
        rows[tile] = part
    return rows.mT, np.count_nonzero(np.vecdot(rows, rows), axis=1)


def _tile_bases(p: int, pixels: Ints | slice, sets: Sequence[Array]) -> Floats:
    frames = [one.reshape(len(one), -1)[:, pixels] for one in sets]
    rows = np.zeros((len(sets), p, frames[0].shape[1]))
    lengths = np.array([len(one) for one in frames])
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        stack = np.array([frames[i] for i in alike], dtype=np.float64, order="C")
        rows[alike, : min(p, *stack.shape[1:])] = _leading_rows(stack, p)
    return rows


def _leading_rows(stack: Floats, p: int) -> Floats:
    """The leading right singular vectors of each matrix in `stack`, which is overwritten."""
    peaks = np.maximum(stack.max(axis=(1, 2)), -stack.min(axis=(1, 2)))
    if not np.isfinite(peaks).all():
        raise InputError("a set holds NaN or infinity; remove it or fill the value in")
    stack /= np.where(peaks > 0, peaks, 1)[:, None, None]
    _, length, d = stack.shape
    if min(length, d) > max(_LONG_SET, p):
        return np.stack([_rows_of_long_set(frames, p) for frames in stack])
    if length > d:
        return _rows_by_svd(stack, p)
    values, vectors = np.linalg.eigh(stack @ stack.mT)
    values, vectors = values[:, ::-1][:, :p], vectors[:, :, ::-1][:, :, :p]
    delicate = values[:, -1] <= _GRAM_TOLERANCE**2 * values[:, 0]
    values[delicate] = 1
    rows = (vectors / np.sqrt(values)[:, None]).mT @ stack
    rows = _orthonormal(rows)
    rows[delicate] = _rows_by_svd(stack[delicate], p)
    return rows


def _rows_of_long_set(frames: Floats, p: int) -> Floats:
    axes, values = principal_axes(frames, p)
    if len(values) < p or values[-1] <= _GRAM_TOLERANCE * values[0]:
        return _rows_by_svd(frames[None], p)[0]
    return _orthonormal(axes.T)


def _orthonormal(rows: Floats) -> Floats:
    """One Newton step towards the polar factor, which mends the rounding of a Gram matrix."""
    return (1.5 * np.eye(rows.shape[-2]) - 0.5 * (rows @ rows.mT)) @ rows


def _rows_by_svd(stack: Floats, p: int) -> Floats:
    _, values, rows = np.linalg.svd(stack, full_matrices=False)
    return rows[:, :p] * (values[:, :p] > _RANK_TOLERANCE * values[:, :1])[:, :, None]
