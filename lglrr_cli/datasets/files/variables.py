"""Array files: which variables are the samples, their names and their classes."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from natsort import natsorted

from lglrr_cli.arrays import Array
from lglrr_cli.datasets.files.containers import as_column, describe, is_numeric, loaded, open_arrays
from lglrr_cli.datasets.files.grid import find_column, require_column
from lglrr_cli.datasets.files.reading import Reading, dimensions, row_numbers
from lglrr_cli.datasets.files.settings import Purpose, Settings
from lglrr_cli.datasets.files.shapes import from_array, from_list
from lglrr_cli.datasets.files.tables import warn_of_label_columns
from lglrr_cli.datasets.files.titles import names_labels, names_samples
from lglrr_cli.datasets.files.truth import Mismatch, clean_labels, read_truth
from lglrr_cli.errors import InputError, listing


def read_arrays(settings: Settings, purpose: Purpose) -> Reading:
    settings.refuse("header", "decimal", because=f"{settings.path} is no text table")
    with open_arrays(settings.path) as variables:
        key, names, data = _samples_variable(variables, settings)
        found = {name: as_column(value) for name, value in variables.items() if name not in names}
    columns = {name: values for name, values in found.items() if values is not None}

    def read(transpose: bool | None) -> Reading:
        if isinstance(data, list):
            reading = from_list(data, key, transpose, settings, purpose)
        else:
            reading = from_array(data, key, transpose, settings, purpose)
        _annotate(reading, names, columns, settings)
        return reading

    try:
        reading = read(settings.transpose)
    except Mismatch as mismatch:
        if settings.transpose is not None or isinstance(data, list):
            raise
        try:
            return read(True)
        except Mismatch:
            raise mismatch from None
    is_square = not isinstance(data, list) and data.shape == (len(data),) * 2
    if is_square and settings.transpose is None and settings.path.suffix.lower() == ".mat":
        raise InputError(
            f"'{key}' is {dimensions(np.shape(data))}, so its samples may be rows or columns; "
            "give --transpose or --no-transpose (in a config, 'transpose')"
        )
    return reading


def _samples_variable(
    variables: dict[str, Any], settings: Settings
) -> tuple[str, list[str], Array | list[Array]]:
    """The samples' key, the keys that it stands for if it is a pattern, and the arrays."""
    key, path = settings.key, settings.path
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


def _annotate(
    reading: Reading, names: list[str], columns: dict[str, list[Any]], settings: Settings
) -> None:
    """Add the samples' names and classes."""
    n = len(reading.names)
    for key, values in columns.items():
        if not names and names_samples(key) and len(set(values)) == len(values) == n:
            names = list(map(str, values))
            reading.notes.append(f"names from '{key}'")
    reading.names = names or reading.names
    truth = _usual_truth(columns) if settings.truth is None else str(settings.truth)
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
        read_truth(settings, list(columns)).attach(reading, named=bool(names))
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
        if (names_labels(key) or key in ("y", "Y")) and len(set(values)) < len(values)
    ]
    return keys[0] if len(keys) == 1 else None
