"""Array files: which variables are the samples, their names and their classes."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Self, cast

import numpy as np
from natsort import natsorted

from lglrr_cli.arrays import Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.variables import describe, is_mapped, is_numeric, loaded, may_be_samples
from lglrr_cli.io.samples.axes import (
    Option,
    array_options,
    from_array,
    from_list,
    list_options,
    require_axis,
    without_padding,
)
from lglrr_cli.io.samples.coding import coded
from lglrr_cli.io.samples.tables import warn_of_odd_columns
from lglrr_cli.io.samples.truth import clean_labels, read_truth
from lglrr_cli.io.samples.vectors import Vectors
from lglrr_cli.io.samples.views import from_views, shapes_of, view_options
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.table import find_column, require_column
from lglrr_cli.io.titles import OBS_NAMES
from lglrr_cli.pairwise import is_symmetric
from lglrr_cli.samples import Dataset, Kind, are_bases, as_dense
from lglrr_cli.support.words import dimensions, listing

# One array of a cell, counted from 1: X.2, or X{2} as in MATLAB.
_PART = re.compile(r"[.{](\d+)}?$")


@dataclass(frozen=True)
class StoredSamples:
    """The array or arrays that hold a file's samples, before it is settled how to read them.

    `key` stands for the variables `keys`, which are several if it is a pattern.
    """

    key: str
    keys: list[str]
    data: Matrix | list[Matrix]
    vectors: Vectors

    @classmethod
    def find(cls, variables: dict[str, Any], settings: Settings) -> Self:
        key = settings.key.lstrip("/") if settings.key else _only_key(variables, settings)
        if not (found := lookup(variables, key)):
            cell = _PART.sub("", key)
            if isinstance(variables.get(cell), list):
                cure = f"give {cell}.1 to {cell}.{len(variables[cell])}"
            else:
                cure = f"it holds {describe(variables)}"
            raise InputError(f"{settings.path} has no array '{key}'; {cure}")
        keys, value = found
        if keys == [key] and not may_be_samples(value):
            raise InputError(
                f"'{key}' in {settings.path} is no table or stack of numbers; the file holds "
                f"{describe(variables)}"
            )
        may_stay_on_disk = settings.as_ in (None, "sets", "bases") and not settings.stated_axis
        if isinstance(value, list):
            value = [loaded(item, key, keep_sparse=True) for item in value]
        elif not (is_mapped(value) and may_stay_on_disk):
            value = loaded(value, key, keep_sparse=True)
        return cls(key, keys, value, Vectors.beside(keys, variables, settings))

    def __str__(self) -> str:
        if isinstance(self.data, list):
            return f"'{self.key}' ({len(self.data)} arrays: {shapes_of(self.data)})"
        return f"'{self.key}' ({dimensions(self.data.shape)})"

    def options(self) -> list[Option]:
        """The ways to read them that the file and the settings leave open."""
        data, settings = self.data, self.vectors.settings
        if isinstance(data, list):
            return view_options(data, self.vectors) or list_options(data, settings)
        axis = settings.stated_axis
        axis = self.likely_axis(data) if axis is None else axis
        options = array_options(data, require_axis(axis, data.ndim, str(self)), settings)
        if len(options) > 1 and data.ndim == 3 and len(data) <= 3 and settings.stated_axis is None:
            options = [replace(one, count=len(data)) if one.axis == 0 else one for one in options]
            tracks = f"the tracks of {data.shape[1]} points"
            options.append(Option("vectors", tracks, axis=1, flag="--axis 1"))
        return options

    def dataset(self, option: Option, view_scales: tuple[float, ...] = ()) -> Dataset:
        """The samples, with the names and the classes that the file has for them."""
        data, vectors, kind = self.data, self.vectors, cast(Kind, option.kind)
        frames_axis = vectors.settings.frames_axis
        if not isinstance(data, list):
            dataset = from_array(data, str(self), kind, option.axis or 0, frames_axis)
            # Only sets and bases are read one at a time, and so may stay on disk.
            if is_mapped(data) and kind not in ("sets", "bases"):
                dataset = dataset.with_samples(data=loaded(dataset.samples.data, self.key))
        elif option.axis is not None:
            dataset = from_views(data, str(self), option.axis, view_scales)
        else:
            if frames_axis is None and (is_last := vectors.settings.transpose) is not None:
                frames_axis = -1 if is_last else 0
            dataset = from_list(data, str(self), kind, frames_axis)
        if kind == "sets":
            dataset = without_padding(dataset)
        dataset = replace(dataset, sources=(vectors.settings.path,))
        if option.axis is None and self.keys != [self.key]:  # A pattern's matches name the samples.
            return _with_truth(dataset.with_samples(names=self.keys), vectors, named=True)
        if names := vectors.names(len(dataset.samples)):
            dataset = dataset.with_samples(names=list(map(str, vectors.own[names])))
            dataset = dataset.noting(f"names from '{names}'")
        return _with_truth(dataset, vectors, named=names is not None)

    def likely_axis(self, data: Matrix) -> int:
        """The axis that the vectors fit, or along which bases lie, or else the first."""
        vectors, settings, shape = self.vectors, self.vectors.settings, data.shape
        fitting = vectors.fitting(shape)
        axes = [axis for axis, size in enumerate(shape) if size in fitting]
        if len(axes) == 1:
            return axes[0]
        is_mat = settings.path.suffix.lower() == ".mat"
        if is_mat and shape == (shape[0], shape[0]) and not is_symmetric(data):
            raise InputError(
                f"'{self.key}' is {dimensions(shape)}, so its samples may be rows or columns; "
                "give --transpose or --no-transpose (in a config, 'transpose')"
            )
        last = vectors.names(shape[-1]) or (vectors.sides(shape[-1]) if data.ndim == 2 else None)
        if not axes and not vectors.names(shape[0]) and last:
            axes, fitting = [0, len(shape) - 1], {shape[-1]: last}  # Of samples, or of features?
        elif not axes or (axes[0] == 0 and len(fitting) == 1):
            may_be_bases = data.ndim == 3 and settings.as_ in (None, "bases")
            is_last = may_be_bases and not are_bases(data) and are_bases(np.moveaxis(data, -1, 0))
            return -1 if is_last else 0
        cures = [
            f"--axis {axis} for {shape[axis]} samples"
            + (f" (as many as '{fitting[shape[axis]]}')" if shape[axis] in fitting else "")
            for axis in axes
        ]
        raise InputError(
            f"{self} can be read in several ways; give {', or '.join(cures)} (in a config, 'axis')"
        )


def lookup(variables: dict[str, Any], key: str) -> tuple[list[str], Any] | None:
    """The variables that a name, a cell's part or a pattern means, and their value."""
    if key in variables:
        return [key], variables[key]
    cell, part = _PART.sub("", key), _PART.search(key)
    if part and isinstance(items := variables.get(cell), list):
        is_there = may_be_samples(items) and 1 <= int(part[1]) <= len(items)
        return ([cell], items[int(part[1]) - 1]) if is_there else None
    keys = natsorted(k for k in variables if fnmatchcase(k, key) and is_numeric(variables[k]))
    return (keys, [variables[k] for k in keys]) if keys else None


def _only_key(variables: dict[str, Any], settings: Settings) -> str:
    if OBS_NAMES in variables and "X" in variables:  # The rest derives from it.
        return "X"
    candidates = {key: value for key, value in variables.items() if may_be_samples(value)}
    if not candidates:
        raise InputError(
            f"{settings.path} has no table or stack of numbers; it holds {describe(variables)}"
        )
    if len(candidates) > 1:
        raise InputError(
            f"{settings.path} has several arrays; set key to one of {describe(candidates)}"
        )
    return next(iter(candidates))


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
    return without_columns(dataset, inner, settings)


def _titles(dataset: Dataset) -> list[str]:
    samples = dataset.samples
    return [str(j + 1) for j in range(samples.shape[0])] if samples.kind == "vectors" else []


def without_columns(dataset: Dataset, truth: int | None, settings: Settings) -> Dataset:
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
        dataset = dataset.with_samples(data=data[:, np.delete(np.arange(len(titles)), dropped)])
        dataset = dataset.noting(f"columns left out: {listing([titles[j] for j in dropped])}")
    titles = np.delete(titles, dropped).tolist()
    warn_of_odd_columns(dataset.samples.data, titles, dataset.labels is not None)
    return coded(dataset, titles, settings)
