"""Array files: which variables are the samples, their names and their classes."""

import re
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from natsort import natsorted

from lglrr_cli.arrays import Array
from lglrr_cli.io.array_files import as_column, describe, is_numeric, loaded, open_arrays
from lglrr_cli.io.delimited import find_column, require_column
from lglrr_cli.datasets.files.reading import Reading, dimensions
from lglrr_cli.io.settings import Purpose, Settings
from lglrr_cli.io.array_axes import from_array, from_list
from lglrr_cli.io.tables import warn_of_label_columns
from lglrr_cli.io.names import names_labels, names_samples
from lglrr_cli.io.truth import Mismatch, clean_labels, read_truth
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.samples import row_numbers

_Y = re.compile(r"(.*/|(train|test|val)_)?y(_(train|test|val|true))?", re.I)


def read_arrays(settings: Settings, purpose: Purpose) -> Reading:
    settings.refuse("header", "decimal", because=f"{settings.path} is no text table")
    with open_arrays(settings.path) as variables:
        key, names, data = _samples_variable(variables, settings)
        found = {name: as_column(value) for name, value in variables.items() if name not in names}
        has_rivals = sum(_may_be_samples(variables[name]) for name in found) > (not names)
    columns = {name: values for name, values in found.items() if values is not None}
    # Beside other samples, test/labels or y_test says nothing about train/X.
    own = {k: v for k, v in columns.items() if not has_rivals or _goes_with(k, key)}
    truth = _usual_truth(own) if settings.truth is None else str(settings.truth)
    if truth and truth.lstrip("/") in found:
        truth = truth.lstrip("/")
        if truth not in columns:
            raise InputError(f"'{truth}' in {settings.path} is no list; save one class a sample")

    def read(transpose: bool | None) -> Reading:
        if isinstance(data, list):
            reading = from_list(data, key, transpose, settings, purpose)
        else:
            reading = from_array(data, key, transpose, settings, purpose)
        if names:
            reading.names = names
        is_named = bool(names) or _attach_names(reading, own)
        _attach_truth(reading, truth, columns, is_named, settings)
        return reading

    may_turn = settings.transpose is None and not isinstance(data, list)
    if may_turn and truth in columns and len(data) != len(columns[truth]) == np.shape(data)[-1]:
        return read(True)
    try:
        reading = read(settings.transpose)
    except Mismatch as mismatch:
        if not may_turn:
            raise
        try:
            return read(True)
        except Mismatch:
            raise mismatch from None
    if may_turn and np.shape(data) == (len(data),) * 2 and settings.path.suffix.lower() == ".mat":
        raise InputError(
            f"'{key}' is {dimensions(np.shape(data))}, so its samples may be rows or columns; "
            "give --transpose or --no-transpose (in a config, 'transpose')"
        )
    return reading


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
    if not keys:
        where = f"'{key}' in {path} is" if key else f"{path} has"
        raise InputError(f"{where} no table or stack of numbers; the file holds {contents}")
    if len(keys) > 1:
        options = listing([describe(k, variables[k]) for k in keys])
        raise InputError(f"{path} has several arrays; set key to one of {options}")
    key, value = keys[0], variables[keys[0]]
    return (
        key,
        [],
        [loaded(v, key) for v in value] if isinstance(value, list) else loaded(value, key),
    )


def _may_be_samples(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) > 1 and all(is_numeric(item) and item.size > 1 for item in value)
    return is_numeric(value) and sum(length > 1 for length in value.shape) > 1


def _words(key: str) -> set[str]:
    return set(re.split(r"[ _./-]", key.lower()))


def _goes_with(column: str, key: str) -> bool:
    """Whether a column's key says only what it holds, beyond the words of the samples' `key`."""
    extra = _words(column) - _words(key)
    return all(word == "y" or names_labels(word) or names_samples(word) for word in extra)


def _attach_names(reading: Reading, columns: dict[str, list[Any]]) -> bool:
    for key, values in columns.items():
        if names_samples(key) and len(set(values)) == len(values) == len(reading.names):
            reading.names = list(map(str, values))
            reading.notes.append(f"names from '{key}'")
            return True
    return False


def _attach_truth(
    reading: Reading,
    truth: str | None,
    columns: dict[str, list[Any]],
    is_named: bool,
    settings: Settings,
) -> None:
    """Add the classes, and take them and the ignored columns out of vectors."""
    n = len(reading.names)
    titles = row_numbers(reading.data[0].size + 1)[1:] if reading.kind == "vectors" else []
    inner = None if truth is None or truth in columns else find_column(truth, titles)
    if truth in columns:
        if len(columns[truth]) != n:
            raise Mismatch(
                f"'{truth}' in {settings.path} has {len(columns[truth])} classes for {n} samples; "
                "name the right one in truth, or set as or transpose"
            )
        reading.labels = clean_labels(columns[truth], lambda i: f"'{truth}', entry {i + 1},")
        reading.notes.append(f"true classes from '{truth}'")
    elif inner is not None:
        classes = np.asarray(reading.data)[:, inner]
        reading.labels = clean_labels(classes, lambda i: f"sample {i}")
        reading.notes.append(f"true classes from column {inner + 1}")
    elif truth is not None:
        read_truth(settings, list(columns)).attach(reading, is_named)
    if not titles:
        settings.refuse("ignore", because=f"{reading.kind} have no columns")
        return
    ignored = {require_column(column, titles) for column in settings.ignored}
    if dropped := sorted(ignored if inner is None else {*ignored, inner}):
        if len(dropped) == len(titles):
            raise InputError(f"{settings.path} has no columns left to cluster by")
        reading.data = np.delete(reading.data, dropped, axis=1)
        reading.notes.append(f"columns left out: {listing([titles[j] for j in dropped])}")
    warn_of_label_columns(reading, np.delete(titles, dropped).tolist())


def _usual_truth(columns: dict[str, list[Any]]) -> str | None:
    """The one variable with a name such as gnd or y whose values could be classes."""
    keys = [
        key
        for key, values in columns.items()
        if (names_labels(key) or _Y.fullmatch(key)) and len(set(values)) < len(values)
    ]
    return keys[0] if len(keys) == 1 else None
