"""Reading a benchmark's arrays, and holding them to what its makers published."""

from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError, MissingDataError
from lglrr_cli.io.arrays.matlab import read_mat
from lglrr_cli.support.words import listing


def unexpected(path: Path, problem: str) -> InputError:
    return InputError(f"{path} {problem}; replace it with the official file")


def in_listed_order(files: list[Path], stems: list[str]) -> list[Path]:
    """The files that a data set's index names, without their extensions."""
    by_stem = {file.stem.lower(): file for file in files}
    if absent := [stem for stem in stems if stem.lower() not in by_stem]:
        raise MissingDataError(
            f"{files[0].parent} lacks {listing(absent, 5)}; get the complete data set"
        )
    return [by_stem[stem.lower()] for stem in stems]


def mat_variables(file: Path, *keys: str) -> list[Any]:
    variables = read_mat(file)
    if absent := [key for key in keys if key not in variables]:
        raise unexpected(file, f"has no variable '{absent[0]}', only {listing([*variables])}")
    return [variables[key] for key in keys]


def mat_arrays(file: Path, **shapes: tuple[int | None, ...]) -> list[Array]:
    """The named arrays of a MAT file, which must have these shapes."""
    found = zip(mat_variables(file, *shapes), shapes.values(), strict=True)
    return [checked(file, array, shape) for array, shape in found]


def checked(file: Path, array: Any, shape: tuple[int | None, ...]) -> Array:
    """`array`, if it holds finite numbers in this shape, where None stands for any length."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "uif":
        raise unexpected(file, "holds something else where an array of numbers should be")
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        expected = str(shape).replace("None", "any")
        raise unexpected(file, f"holds an array of shape {array.shape}, not {expected}")
    if not np.isfinite(array).all():
        raise unexpected(file, "holds NaN or infinity")
    return array


def from_columns(vectors: Array, height: int, width: int) -> Array:
    """Upright images from rows that hold them column by column, as MATLAB does."""
    return np.ascontiguousarray(vectors.reshape(-1, width, height).transpose(0, 2, 1))


def compact(pixels: Array) -> Array:
    """`pixels` as bytes if that loses nothing, else in single precision."""
    as_bytes = np.clip(pixels, 0, 255).astype(np.uint8)
    return as_bytes if np.array_equal(as_bytes, pixels) else pixels.astype(np.float32)
