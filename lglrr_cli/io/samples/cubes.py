"""The pixels of a cube, such as a hyperspectral image, and their classes from a map."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.files import ARRAY_SUFFIXES, open_arrays
from lglrr_cli.io.arrays.tiff import band_axes, is_tiff
from lglrr_cli.io.arrays.variables import describe, is_numeric, loaded
from lglrr_cli.io.samples.arrays import without_columns
from lglrr_cli.io.samples.axes import require_axis
from lglrr_cli.io.samples.truth import clean_labels, truth_path
from lglrr_cli.io.samples.vectors import variable_named
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.files import table_columns
from lglrr_cli.io.text import format_suffix
from lglrr_cli.io.titles import CLASS_WORD
from lglrr_cli.samples import UNLABELLED, Dataset, Samples
from lglrr_cli.support.words import dimensions

# From the likeliest.
BAND_AXES = (2, 0, 1)
NO_DATA = "no data"


def read_cube(variables: dict[str, Any], settings: Settings, axes: Sequence[int] = ()) -> Dataset:
    """A vector of bands for each pixel, row by row.

    The bands lie along the first of `axes` that fits the class map. By default the last leads.
    """
    settings.refuse("transpose", "window", because="the samples are pixels")
    key = cube_key(variables, settings)
    cube = loaded(variables[key], key)
    what = f"'{key}' ({dimensions(cube.shape)})"
    axes = [2] if format_suffix(settings.path) == ".hdr" else band_axes(settings.path) or axes
    if settings.axis is not None:
        axes = [require_axis(settings.axis, 3, what)]
    grids = {axis: cube.shape[:axis] + cube.shape[axis + 1 :] for axis in axes or BAND_AXES}
    classes, origin, sources = _class_map(variables, list(grids.values()), settings)
    ends_in_square = cube.shape[0] != cube.shape[1] and cube.shape[1] == cube.shape[2]
    if classes is None and not axes and ends_in_square:
        raise InputError(
            f"{what} can be read in several ways; give --axis 0 for {cube.shape[0]} bands of a "
            f"square picture, or --axis 2 for {cube.shape[2]} bands (in a config, 'axis')"
        )
    axis = next(a for a in grids if classes is None or grids[a] == classes.shape)
    height, width = grids[axis]
    pixels = np.moveaxis(cube, axis, -1).reshape(height * width, -1)
    names = [f"r{row}c{column}" for row, column in np.ndindex(height, width)]
    empty = [] if settings.as_stored else _without_data(pixels)
    dataset = Dataset(
        Samples(pixels, "vectors", names, dict.fromkeys(empty, NO_DATA)),
        notes=(f"from {what}, a sample for each of {height} x {width} pixels",),
        sources=(settings.path, *sources),
        grid=(height, width),
        axis=axis,
    )
    if empty:
        dataset = dataset.noting(f"pixels that hold no data, and get the label -1: {len(empty):,}")
    dataset = without_columns(dataset, None, settings)
    if classes is None:
        return dataset
    values = np.nan_to_num(classes).ravel().tolist()  # Where a map has no data, it has no class.
    labels = clean_labels(values, lambda i: f"{origin}, pixel {names[i]},").astype(str)
    if (is_unlabelled := labels == "0").all():
        raise InputError(f"{origin} is all 0, which means unlabelled; give a map with classes")
    note = f"true classes from {origin}"
    if is_unlabelled.any():
        note += f"; unlabelled pixels (0), which count in no score: {is_unlabelled.sum():,}"
    return replace(dataset, labels=np.where(is_unlabelled, UNLABELLED, labels)).noting(note)


def _without_data(pixels: Array) -> list[int]:
    """Those that are mostly NaN, or all the cube's lowest or highest value, such as -9999 or 0."""
    low, high = np.fmin.reduce(pixels, axis=1), np.fmax.reduce(pixels, axis=1)
    is_mark = (low == high) & np.isin(low, [np.fmin.reduce(low), np.fmax.reduce(high)])
    if pixels.shape[1] <= 4:  # Black and white are colours.
        is_mark &= low < 0
    return np.flatnonzero(is_mark | (np.isnan(pixels).mean(axis=1) > 0.5)).tolist()


def cube_key(variables: dict[str, Any], settings: Settings) -> str:
    keys = [k for k, v in variables.items() if is_numeric(v) and len(v.shape) == 3]
    keys = [key for key in keys if not settings.key or key == settings.key.lstrip("/")]
    if len(keys) != 1:
        raise InputError(
            f"pixels come from one array of height x width x bands, which key can pick, but "
            f"{settings.path} holds {describe(variables)}"
        )
    return keys[0]


def _class_map(
    variables: dict[str, Any], grids: list[tuple[int, ...]], settings: Settings
) -> tuple[Array | None, str, tuple[Path, ...]]:
    """The map that has one of the shapes `grids`, where it is from, and its file if another."""
    if settings.truth is None:
        titled = {k: v for k, v in variables.items() if CLASS_WORD.search(k) and is_numeric(v)}
        maps = {k: loaded(v, k) for k, v in titled.items() if v.shape in grids}
        keys = [k for k, v in maps.items() if (v % 1 == 0).all()]
        return (maps[keys[0]], f"'{keys[0]}'", ()) if len(keys) == 1 else (None, "", ())
    if key := variable_named(settings.truth, variables):
        return _only_map({key: variables[key]}, grids, f"'{key}'"), f"'{key}'", ()
    path = truth_path(settings, list(variables))
    if format_suffix(path) not in ARRAY_SUFFIXES and not is_tiff(path):
        table = np.array(table_columns(path, settings.encoding)[1]).T
        return _only_map({"a table": table}, grids, path.name), path.name, (path,)
    with open_arrays(path) as found:
        if key := variable_named(settings.truth_column, found):
            found = {key: found[key]}
        return _only_map(found, grids, path.name), path.name, (path,)


def _only_map(variables: dict[str, Any], grids: list[tuple[int, ...]], origin: str) -> Array:
    keys = [key for key, value in variables.items() if getattr(value, "shape", ()) in grids]
    if len(keys) != 1:
        cure = "set truth_column to one" if keys else "give a map of that shape"
        raise InputError(
            f"the pixels need one class map of {dimensions(grids[0])}, but {origin} holds "
            f"{describe(variables)}; {cure}"
        )
    return loaded(variables[keys[0]], keys[0])
