"""Scattered gaps in a table or matrix, filled with their columns' means."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.settings import Settings
from lglrr_cli.samples import Dataset, as_csr
from lglrr_cli.support.words import listing


def places_of(data: Matrix, test: Callable[[Matrix], Matrix]) -> tuple[Ints, ...]:
    """The rows and the columns of the entries that pass `test`, which zeros must not."""
    if not sparse.issparse(data):
        return np.nonzero(test(data))
    entries = data.tocoo()
    return tuple(axis[test(entries.data)] for axis in entries.coords)


def fill_gaps(
    dataset: Dataset,
    titles: Sequence[str],
    settings: Settings,
    row_name: Callable[[int], str] = lambda _: "it",
) -> Dataset:
    """`dataset` without NaN in its usable rows. A row that is mostly empty becomes unusable."""
    if settings.allows_nan:
        return dataset
    samples, data = dataset.samples, dataset.samples.data
    count, width = np.shape(data)
    infinite = zip(*(axis[::-1].tolist() for axis in places_of(data, np.isinf)), strict=True)
    samples = samples.excluding({row: f"infinity at [{column}]" for row, column in infinite})
    rows, columns = places_of(data, np.isnan)
    per_row = np.bincount(rows, minlength=count)

    has_values = np.isin(np.arange(count), samples.usable) & (per_row < width)
    per_column = np.bincount(columns[has_values[rows]], minlength=width)
    # One gap is no sign of an empty column, even in a file of one row.
    if empty := list(compress(titles, per_column > max(1, has_values.sum() / 2))):
        raise InputError(
            f"{settings.path}, column {listing(empty)} is mostly empty; fill it in, "
            "or leave it out with --ignore (in a config, 'ignore')"
        )
    emptiest = np.flatnonzero(per_row > width / 2).tolist()
    samples = samples.excluding({row: f"{row_name(row)} is mostly empty" for row in emptiest})
    is_usable = np.isin(rows, samples.usable)
    rows, columns = rows[is_usable], columns[is_usable]

    filled: Matrix = data.copy() if len(rows) else data
    if len(rows):
        filled[rows, columns] = 0
    means = np.array(settings.coding.means)
    if len(means) != width:
        known = len(samples.usable) - np.bincount(columns, minlength=width)
        usable = filled[samples.usable] if samples.unusable else filled
        with np.errstate(all="ignore"):
            means = usable.sum(axis=0, dtype=np.float64) / known
    coding = dataset.coding._replace(means=tuple(np.nan_to_num(means).tolist()))
    dataset = replace(dataset, samples=samples, coding=coding)
    if not len(rows):
        return dataset
    filled[rows, columns] = means[columns]
    share = len(rows) / (len(samples.usable) * width)
    note = f"empty cells: {len(rows):,} ({100 * share:.2g}%), filled with their columns' means"
    return dataset.with_samples(data=as_csr(filled) if samples.is_sparse else filled).noting(note)
