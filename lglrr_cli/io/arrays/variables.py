"""Array files: which variables are the samples, their names and their classes."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from math import prod
from typing import Any

import numpy as np
from natsort import natsorted

from lglrr_cli.arrays import Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.axes import Choose, from_array, from_list
from lglrr_cli.io.arrays.cubes import read_cube
from lglrr_cli.io.arrays.files import (
    describe,
    is_mapped,
    is_numeric,
    loaded,
    may_be_samples,
    open_arrays,
)
from lglrr_cli.io.arrays.vectors import Vectors
from lglrr_cli.io.arrays.views import from_views, views_axis
from lglrr_cli.io.names import OBS_NAMES
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.delimited import find_column, require_column
from lglrr_cli.io.tables.reading import warn_of_label_columns
from lglrr_cli.io.truth import clean_labels, read_truth
from lglrr_cli.pairwise import is_symmetric
from lglrr_cli.samples import Dataset, as_csr, as_dense
from lglrr_cli.support.words import dimensions, listing


def read_arrays(settings: Settings, choose: Choose) -> Dataset:
    """The samples, with the names and the classes that the file has for them."""
    settings.refuse("header", "decimal", because=f"{settings.path} is no text table")
    axis = settings.stated_axis
    with open_arrays(settings.path) as variables:
        if settings.as_ == "pixels":
            cube = read_cube(variables, settings)
            return _without_columns(cube, None, settings)
        key, keys, data = _samples_variable(variables, settings)
        vectors = Vectors.beside(keys, variables, settings)
    if not isinstance(data, list):
        axis = _sample_axis(data, key, vectors) if axis is None else axis
        dataset = from_array(data, key, axis, settings, choose)
        # Only sets and bases are read one at a time, and so may stay on disk.
        if is_mapped(data) and dataset.samples.kind not in ("sets", "bases"):
            dataset = dataset.with_samples(data=loaded(dataset.samples.data, key))
    elif (axis := views_axis(data, key, vectors, choose)) is not None:
        dataset = from_views(data, key, axis, settings)
    else:
        dataset = from_list([as_dense(item) for item in data], key, settings, choose)
        if keys != [key]:  # A pattern, whose matches name the samples.
            return _with_truth(dataset.with_samples(names=keys), vectors, named=True)
    if names := vectors.names(len(dataset.samples)):
        dataset = dataset.with_samples(names=list(map(str, vectors.own[names])))
        dataset = dataset.noting(f"names from '{names}'")
    return _with_truth(dataset, vectors, named=names is not None)


def _sample_axis(data: Matrix, key: str, vectors: Vectors) -> int | None:
    """The axis that the vectors fit, or a saved model; None if nothing tells."""
    settings, shape = vectors.settings, data.shape
    fitting = vectors.fitting(shape)
    axes = [axis for axis, size in enumerate(shape) if size in fitting]
    if len(axes) == 1:
        return axes[0] if axes[0] < len(shape) - 1 else -1
    if settings.model_axis is not None:
        usual = [axis for axis in (settings.model_axis, 0, -1) if axis < len(shape)]
        size = prod(settings.model_shape)
        return next((a for a in usual if prod(shape) == size * shape[a]), usual[0])
    if shape == 2 * shape[:1] and settings.path.suffix.lower() == ".mat" and not is_symmetric(data):
        raise InputError(
            f"'{key}' is {dimensions(shape)}, so its samples may be rows or columns; "
            "give --transpose or --no-transpose (in a config, 'transpose')"
        )
    if not axes and not vectors.names(shape[0]) and (names := vectors.names(shape[-1])):
        axes, fitting = [0, len(shape) - 1], {shape[-1]: names}  # Of samples, or of features?
    elif not axes or (axes[0] == 0 and len(fitting) == 1):
        return None
    readings = [
        f"--axis {axis} for {shape[axis]} samples"
        + (f" (as many as '{fitting[shape[axis]]}')" if shape[axis] in fitting else "")
        for axis in axes
    ]
    raise InputError(
        f"'{key}' ({dimensions(shape)}) can be read in several ways; give "
        f"{', or '.join(readings)} (in a config, 'axis')"
    )


def _samples_variable(
    variables: dict[str, Any], settings: Settings
) -> tuple[str, list[str], Matrix | list[Matrix]]:
    """The samples' key, the variables that it stands for, and their arrays."""
    key, path = settings.key and settings.key.lstrip("/"), settings.path
    if not key and OBS_NAMES in variables and "X" in variables:  # The rest derives from it.
        key = "X"
    contents = listing([describe(*item) for item in variables.items()]) or "nothing"
    if key and key not in variables:
        # One array of a cell, counted from 1: X.2, or X{2} as in MATLAB.
        cell, number = re.split(r"[.{](?=\d+}?$)|$", key, maxsplit=1)
        if may_be_samples(items := variables.get(cell)) and isinstance(items, list):
            if not 1 <= (position := int(number.rstrip("}"))) <= len(items):
                raise InputError(f"{path} has no '{key}'; give {cell}.1 to {cell}.{len(items)}")
            return key, [cell], loaded(items[position - 1], key, keep_sparse=True)
        names = natsorted(k for k in variables if fnmatchcase(k, key) and is_numeric(variables[k]))
        if not names:
            raise InputError(f"{path} has no array '{key}'; it holds {contents}")
        return key, names, [loaded(variables[name], name, keep_sparse=True) for name in names]
    keys = [k for k in ([key] if key else variables) if may_be_samples(variables[k])]
    if not keys and settings.model_shape:  # A lone vector.
        numeric = [k for k in ([key] if key else variables) if is_numeric(variables[k])]
        keys = [k for k in numeric if (prod(variables[k].shape),) == settings.model_shape]
        if len(keys) == 1:
            return keys[0], keys, as_dense(loaded(variables[keys[0]], keys[0])).reshape(1, -1)
    if not keys:
        where = f"'{key}' in {path} is" if key else f"{path} has"
        raise InputError(f"{where} no table or stack of numbers; the file holds {contents}")
    if len(keys) > 1:
        options = listing([describe(k, variables[k]) for k in keys])
        raise InputError(f"{path} has several arrays; set key to one of {options}")
    key, value = keys[0], variables[keys[0]]
    if isinstance(value, list):
        return key, keys, [loaded(item, key, keep_sparse=True) for item in value]
    if is_mapped(value) and settings.as_ in (None, "sets", "bases") and not settings.stated_axis:
        return key, keys, value
    return key, keys, loaded(value, key, keep_sparse=True)


def _with_truth(dataset: Dataset, vectors: Vectors, named: bool) -> Dataset:
    """`dataset` with its classes, and without them and the ignored columns among its numbers."""
    samples, columns, settings = dataset.samples, vectors.columns, vectors.settings
    data: Matrix = samples.data
    truth = vectors.classes(len(samples))
    inner = None if truth is None or truth in columns else find_column(truth, _titles(dataset))
    if truth in columns:
        if len(columns[truth]) != len(samples):
            raise InputError(
                f"'{truth}' in {settings.path} has {len(columns[truth])} classes for "
                f"{len(samples)} samples; name the right one in truth, or set as or axis"
            )
        labels = clean_labels(columns[truth], lambda i: f"'{truth}', entry {i + 1},")
        dataset = replace(dataset, labels=labels).noting(f"true classes from '{truth}'")
    elif inner is not None:
        labels = clean_labels(as_dense(data[:, [inner]]).ravel(), lambda i: f"sample {i}")
        dataset = replace(dataset, labels=labels).noting(f"true classes from column {inner + 1}")
    elif truth is not None:
        dataset = read_truth(settings, list(columns)).label(dataset, named)
    elif unused := [key for key in vectors.groupings() if len(columns[key]) == len(samples)]:
        dataset = dataset.noting(f"groups of the samples that truth could name: {listing(unused)}")
    return _without_columns(dataset, inner, settings)


def _titles(dataset: Dataset) -> list[str]:
    samples = dataset.samples
    return [str(j + 1) for j in range(samples.shape[0])] if samples.kind == "vectors" else []


def _without_columns(dataset: Dataset, truth: int | None, settings: Settings) -> Dataset:
    """`dataset` without the ignored columns, and without the column `truth`."""
    samples, titles = dataset.samples, _titles(dataset)
    if samples.kind != "vectors":
        settings.refuse("ignore", because=f"{samples.kind} have no columns")
        return dataset
    data: Matrix = samples.data
    ignored = {require_column(column, titles) for column in settings.ignore}
    if dropped := sorted(ignored if truth is None else {*ignored, truth}):
        if len(dropped) == len(titles):
            raise InputError(f"{settings.path} has no columns left to cluster by")
        left = data[:, np.delete(np.arange(len(titles)), dropped)]
        dataset = dataset.with_samples(data=as_csr(left) if samples.is_sparse else left)
        dataset = dataset.noting(f"columns left out: {listing([titles[j] for j in dropped])}")
    warn_of_label_columns(dataset, np.delete(titles, dropped).tolist())
    return dataset
