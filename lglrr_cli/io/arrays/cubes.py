"""The pixels of a cube, such as a hyperspectral image, and their classes from a map."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.axes import require_axis
from lglrr_cli.io.arrays.files import ARRAY_SUFFIXES, describe, is_numeric, loaded, open_arrays
from lglrr_cli.io.names import speaks_of_classes
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.files import table_columns
from lglrr_cli.io.text import format_suffix
from lglrr_cli.io.truth import clean_labels, truth_path
from lglrr_cli.samples import UNLABELLED, Dataset, Samples
from lglrr_cli.support.words import dimensions, listing


def read_cube(variables: dict[str, Any], settings: Settings) -> Dataset:
    """A vector of bands for each pixel, row by row. The bands are last, unless the class map's
    shape or `axis` says otherwise."""
    settings.refuse("transpose", "window", because="the samples are pixels")
    key = _cube_key(variables, settings)
    cube = loaded(variables[key], key)
    what = f"'{key}' ({dimensions(cube.shape)})"
    axes = [2, 0, 1] if settings.axis is None else [require_axis(settings.axis, 3, what)]
    if settings.model_shape:
        axes.sort(
            key=lambda a: ((cube.shape[a],) != settings.model_shape, a != settings.model_axis)
        )
    grids = {axis: cube.shape[:axis] + cube.shape[axis + 1 :] for axis in axes}
    classes, origin, sources = _class_map(variables, list(grids.values()), settings)
    is_told = classes is not None or settings.axis is not None or settings.model_shape
    if not is_told and cube.shape[0] != cube.shape[1] == cube.shape[2]:
        raise InputError(
            f"{what} can be read in several ways; give --axis 0 for {cube.shape[0]} bands of a "
            f"square picture, or --axis 2 for {cube.shape[2]} bands (in a config, 'axis')"
        )
    axis = next(a for a in axes if classes is None or grids[a] == classes.shape)
    height, width = grids[axis]
    pixels = np.moveaxis(cube, axis, -1).reshape(height * width, -1)
    names = [f"r{row}c{column}" for row, column in np.ndindex(height, width)]
    dataset = Dataset(
        Samples(pixels, "vectors", names),
        notes=(f"from {what}, a sample for each of {height} x {width} pixels",),
        sources=(settings.path, *sources),
        grid=(height, width),
        learned={"model_axis": axis},
    )
    if classes is None:
        return dataset
    labels = clean_labels(classes.ravel().tolist(), lambda i: f"{origin}, pixel {names[i]},")
    labels = labels.astype(str)
    if (is_unlabelled := labels == "0").all():
        raise InputError(f"{origin} is all 0, which means unlabelled; give a map with classes")
    note = f"true classes from {origin}"
    if is_unlabelled.any():
        note += f"; unlabelled pixels (0), which count in no score: {is_unlabelled.sum():,}"
    return replace(dataset, labels=np.where(is_unlabelled, UNLABELLED, labels)).noting(note)


def _cube_key(variables: dict[str, Any], settings: Settings) -> str:
    keys = [k for k, v in variables.items() if is_numeric(v) and len(v.shape) == 3]
    keys = [key for key in keys if not settings.key or key == settings.key.lstrip("/")]
    if len(keys) != 1:
        raise InputError(
            f"pixels come from one array of height x width x bands, which key can pick, but "
            f"{settings.path} holds {listing([describe(*item) for item in variables.items()])}"
        )
    return keys[0]


def _class_map(
    variables: dict[str, Any], grids: list[tuple[int, ...]], settings: Settings
) -> tuple[Array | None, str, tuple[Path, ...]]:
    """The map that has one of the shapes `grids`, where it is from, and its file if another."""
    if settings.truth is None:
        maps = _maps(variables, grids)
        keys = [k for k, v in maps.items() if (v % 1 == 0).all() and speaks_of_classes(k)]
        return (maps[keys[0]], f"'{keys[0]}'", ()) if len(keys) == 1 else (None, "", ())
    key = str(settings.truth).lstrip("/")
    if key in variables:
        return _only_map({key: variables[key]}, grids, f"'{key}'"), f"'{key}'", ()
    path = truth_path(settings, list(variables))
    if format_suffix(path) not in ARRAY_SUFFIXES:
        table = np.array(table_columns(path, settings.encoding)[1]).T
        return _only_map({"a table": table}, grids, path.name), path.name, (path,)
    with open_arrays(path) as found:
        if (wanted := str(settings.truth_column)) in found:
            found = {wanted: found[wanted]}
        return _only_map(found, grids, path.name), path.name, (path,)


def _maps(variables: dict[str, Any], grids: list[tuple[int, ...]]) -> dict[str, Array]:
    return {k: loaded(v, k) for k, v in variables.items() if getattr(v, "shape", ()) in grids}


def _only_map(variables: dict[str, Any], grids: list[tuple[int, ...]], origin: str) -> Array:
    maps = _maps(variables, grids)
    if len(maps) != 1:
        cure = "set truth_column to one" if maps else "give a map of that shape"
        raise InputError(
            f"the pixels need one class map of {dimensions(grids[0])}, but {origin} holds "
            f"{listing([describe(*item) for item in variables.items()])}; {cure}"
        )
    return maps.popitem()[1]
