"""Array files: which variables are the samples, their names and their classes."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from math import prod
from typing import Any

import numpy as np
from natsort import natsorted

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.array_axes import Choose, from_array, from_list
from lglrr_cli.io.array_files import as_column, describe, is_numeric, loaded, open_arrays
from lglrr_cli.io.delimited import find_column, require_column
from lglrr_cli.io.names import is_class_title, is_name_title
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables import warn_of_label_columns
from lglrr_cli.io.truth import TruthMismatchError, clean_labels, read_truth
from lglrr_cli.samples import Dataset, as_csr, as_dense
from lglrr_cli.words import dimensions, listing

Columns = dict[str, list[Any]]

_Y = re.compile(r"(.*/|(train|test|val)_)?y(_(train|test|val|true))?", re.I)


def read_arrays(settings: Settings, choose: Choose) -> Dataset:
    """The samples along the first axis, or along the last if only that fits the true classes."""
    settings.refuse("header", "decimal", because=f"{settings.path} is no text table")
    with open_arrays(settings.path) as variables:
        key, names, data = _samples_variable(variables, settings)
        found = {name: as_column(value) for name, value in variables.items() if name not in names}
        has_other_samples = any(_may_be_samples(variables[name]) for name in found if name != key)
    columns = {name: values for name, values in found.items() if values is not None}
    # Beside other samples, test/labels or y_test says nothing about train/X.
    own = {k: v for k, v in columns.items() if not has_other_samples or _goes_with(k, key)}
    truth = _usual_truth(own) if settings.truth is None else str(settings.truth)
    if truth and truth.lstrip("/") in found:
        truth = truth.lstrip("/")
        if truth not in columns:
            raise InputError(f"'{truth}' in {settings.path} is no list; save one class a sample")

    def labelled(dataset: Dataset) -> Dataset:
        named = dataset.with_samples(names=names) if names else _with_names(dataset, own)
        return _with_truth(named or dataset, truth, columns, named is not None, settings)

    if isinstance(data, list):
        return labelled(from_list(data, key, settings, choose))
    if settings.transpose is not None:
        return labelled(from_array(data, key, settings, choose))
    transposed = replace(settings, transpose=True)
    if (
        truth in columns
        and len(columns[truth]) == data.shape[-1]
        and data.shape[-1] != data.shape[0]
    ):
        return labelled(from_array(data, key, transposed, choose))
    try:
        dataset = labelled(from_array(data, key, settings, choose))
    except TruthMismatchError as mismatch:
        try:
            return labelled(from_array(data, key, transposed, choose))
        except TruthMismatchError:
            raise mismatch from None
    if data.shape == 2 * data.shape[:1] and settings.path.suffix.lower() == ".mat":
        raise InputError(
            f"'{key}' is {dimensions(data.shape)}, so its samples may be rows or columns; "
            "give --transpose or --no-transpose (in a config, 'transpose')"
        )
    return dataset


def _samples_variable(
    variables: dict[str, Any], settings: Settings
) -> tuple[str, list[str], Array | list[Array]]:
    """The samples' key, the keys that it stands for if it is a pattern, and the arrays."""
    key, path = settings.key and settings.key.lstrip("/"), settings.path
    contents = listing([describe(*item) for item in variables.items()]) or "nothing"
    if key and key not in variables:
        names = natsorted(k for k in variables if fnmatchcase(k, key) and is_numeric(variables[k]))
        if not names:
            raise InputError(f"{path} has no array '{key}'; it holds {contents}")
        return key, names, [loaded(variables[name], name) for name in names]
    keys = [k for k in ([key] if key else variables) if _may_be_samples(variables[k])]
    if not keys and settings.model_shape:  # A lone vector.
        numeric = [k for k in ([key] if key else variables) if is_numeric(variables[k])]
        keys = [k for k in numeric if (prod(variables[k].shape),) == settings.model_shape]
        if len(keys) == 1:
            return keys[0], [], as_dense(loaded(variables[keys[0]], keys[0])).reshape(1, -1)
    if not keys:
        where = f"'{key}' in {path} is" if key else f"{path} has"
        raise InputError(f"{where} no table or stack of numbers; the file holds {contents}")
    if len(keys) > 1:
        options = listing([describe(k, variables[k]) for k in keys])
        raise InputError(f"{path} has several arrays; set key to one of {options}")
    key, value = keys[0], variables[keys[0]]
    if isinstance(value, list):
        return key, [], [loaded(item, key) for item in value]
    return key, [], loaded(value, key, keep_sparse=True)


def _may_be_samples(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) > 1 and all(is_numeric(item) and item.size > 1 for item in value)
    return is_numeric(value) and sum(length > 1 for length in value.shape) > 1


def _words(key: str) -> set[str]:
    return set(re.split(r"[ _./-]", key.lower()))


def _goes_with(column: str, key: str) -> bool:
    """Whether a column's key says only what it holds, beyond the words of the samples' `key`."""
    extra = _words(column) - _words(key)
    return all(word == "y" or is_class_title(word) or is_name_title(word) for word in extra)


def _with_names(dataset: Dataset, columns: Columns) -> Dataset | None:
    for key, values in columns.items():
        if is_name_title(key) and len(set(values)) == len(values) == len(dataset.samples):
            return dataset.with_samples(names=list(map(str, values))).noting(f"names from '{key}'")
    return None


def _with_truth(
    dataset: Dataset, truth: str | None, columns: Columns, named: bool, settings: Settings
) -> Dataset:
    """`dataset` with its classes, and without them and the ignored columns among its numbers."""
    samples, kind = dataset.samples, dataset.samples.kind
    data: Matrix = samples.data
    titles = [str(j + 1) for j in range(samples.shape[0])] if kind == "vectors" else []
    inner = None if truth is None or truth in columns else find_column(truth, titles)
    if truth in columns:
        if len(columns[truth]) != len(samples):
            raise TruthMismatchError(
                f"'{truth}' in {settings.path} has {len(columns[truth])} classes for "
                f"{len(samples)} samples; name the right one in truth, or set as or transpose"
            )
        labels = clean_labels(columns[truth], lambda i: f"'{truth}', entry {i + 1},")
        dataset = replace(dataset, labels=labels).noting(f"true classes from '{truth}'")
    elif inner is not None:
        labels = clean_labels(as_dense(data[:, [inner]]).ravel(), lambda i: f"sample {i}")
        dataset = replace(dataset, labels=labels).noting(f"true classes from column {inner + 1}")
    elif truth is not None:
        dataset = read_truth(settings, list(columns)).label(dataset, named)
    if kind != "vectors":
        settings.refuse("ignore", because=f"{kind} have no columns")
        return dataset
    ignored = {require_column(column, titles) for column in settings.ignore}
    if dropped := sorted(ignored if inner is None else {*ignored, inner}):
        if len(dropped) == len(titles):
            raise InputError(f"{settings.path} has no columns left to cluster by")
        left = data[:, np.delete(np.arange(len(titles)), dropped)]
        dataset = dataset.with_samples(data=as_csr(left) if samples.is_sparse else left)
        dataset = dataset.noting(f"columns left out: {listing([titles[j] for j in dropped])}")
    if not samples.is_sparse:  # There nearly every column holds few whole numbers.
        warn_of_label_columns(dataset, np.delete(titles, dropped).tolist())
    return dataset


def _usual_truth(columns: Columns) -> str | None:
    """The one variable with a name such as gnd or y whose values could be classes."""
    keys = [
        key
        for key, values in columns.items()
        if (is_class_title(key) or _Y.fullmatch(key)) and len(set(values)) < len(values)
    ]
    return keys[0] if len(keys) == 1 else None
