"""Reading a benchmark's many files, once."""

from collections.abc import Callable, Sequence
from os.path import commonpath
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.storage.cache import cached_arrays
from lglrr_cli.io.pictures import read_image
from lglrr_cli.io.matlab import read_mat
from lglrr_cli.memory import require_memory
from lglrr_cli.errors import UnreadableError
from lglrr_cli.datasets.storage.source import unexpected
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing


def decoded_clips(
    files: Sequence[Path], read: Callable[[Path], Array], settings: object
) -> list[Array]:
    """Each file's frames, from the cache if `read` has run with these `settings` before."""
    stored = cached_arrays(files, settings, lambda: _decode(files, read))
    return np.split(stored["frames"], stored["ends"][:-1])


def decoded_images(files: Sequence[Path], size: tuple[int, int] | None) -> Array:
    def read(file: Path) -> Array:
        return read_image(file, size)[None]

    return cached_arrays(files, ["images", size], lambda: _decode(files, read))["frames"]


def mat_variable(file: Path, key: str) -> Any:
    return _variable(file, read_mat(file), key)


def mat_arrays(file: Path, **shapes: tuple[int | None, ...]) -> list[Array]:
    """The named arrays of a MAT file, which must have these shapes. None stands for any length."""
    variables = read_mat(file)
    return [checked(file, _variable(file, variables, key), shape) for key, shape in shapes.items()]


def checked(file: Path, array: Any, shape: tuple[int | None, ...]) -> Array:
    """`array`, which came from `file`, if it holds finite numbers in this shape."""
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


def _variable(file: Path, variables: dict[str, Any], key: str) -> Any:
    if key not in variables:
        raise unexpected(file, f"has no variable '{key}', only {listing([*variables])}")
    return variables[key]


def _decode(files: Sequence[Path], read: Callable[[Path], Array]) -> dict[str, Array]:
    clips: list[Array] = []
    damaged = []
    for file in tqdm(files, "decoding", unit="file", leave=False, disable=None, delay=0.5):
        try:
            clip = read(file)
        except UnreadableError as error:
            damaged.append(f"{file.name} ({error.reason})")
            continue
        if not clips:
            require_room("frames of this size", len(files), item_bytes=clip.nbytes)
        elif clip.shape[1:] != clips[0].shape[1:]:
            raise InputError(
                f"{file} is {clip.shape[1:]} pixels, but the files before it are "
                f"{clips[0].shape[1:]}; set size"
            )
        clips.append(clip)
    if damaged:
        raise InputError(
            f"cannot read {listing(damaged, 50)}; replace them with sound copies, "
            f"below {commonpath(files)}"
        )
    return {"frames": np.concatenate(clips), "ends": np.cumsum([len(clip) for clip in clips])}
