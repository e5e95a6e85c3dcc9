"""Tables of any format: a sample a row."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.io.samples.axes import require_axis
from lglrr_cli.io.samples.truth import clean_labels, read_truth
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.files import WORKBOOK_SUFFIXES, open_table
from lglrr_cli.io.tables.layout import find_layout
from lglrr_cli.io.tables.numerals import is_missing
from lglrr_cli.io.tables.table import Table, find_column, require_column
from lglrr_cli.io.text import format_suffix
from lglrr_cli.io.titles import is_class_title, is_name_title
from lglrr_cli.samples import Dataset, Samples, as_dense, row_numbers
from lglrr_cli.support.words import listing

_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


def possible_tables(settings: Settings) -> Iterator[Table]:
    """The table as it is stored or stated, and then turned, if samples may also be its columns."""
    if format_suffix(settings.path) not in WORKBOOK_SUFFIXES:
        settings.refuse("key", because=f"{settings.path} is a table")
    is_cut_into_sets = settings.as_ == "sets" and settings.window
    if settings.as_ not in (None, "vectors") and not is_cut_into_sets:
        raise InputError(f"a table holds vectors, not {settings.as_}; save those as NPY or MAT")
    axis = settings.stated_axis
    is_turned = axis is not None and require_axis(axis, 2, str(settings.path)) == 1
    grid = open_table(settings.path, settings.encoding, settings.key)
    grid = grid.transposed() if is_turned else grid
    if isinstance(grid, Table):
        settings.refuse("header", because=f"{settings.path} declares its columns")
        yield grid
        return
    yield find_layout(grid, settings.header)
    if axis is None:
        yield find_layout(grid.transposed(), settings.header)


class Roles(NamedTuple):
    """A table's columns, by what each is for."""

    features: list[int]
    truth: int | None
    names: int | None
    others: list[int]


def column_roles(table: Table, settings: Settings, titles: tuple[str, ...] = ()) -> Roles:
    """The features are the columns with these `titles`, or else all that hold measurements."""
    ignored = {j for column in settings.ignore for j in named_columns(column, table.header)}
    filled = {j for j, title in enumerate(table.header) if title or any(table.column(j))}
    truth = _truth_column(table, sorted(filled - ignored), settings)
    features = _titled(table, titles) if titles else []
    free = sorted(filled - ignored - {truth, *features})
    identifiers = [j for j in free if _identifies(table, j)]
    text = [j for j in free if table.is_text(j)]
    features = features or sorted({*free} - {*identifiers, *text})
    names = _name_column(table, identifiers, text)
    return Roles(features, truth, names, sorted({*ignored, *free} - {*features, names}))


def table_dataset(table: Table, settings: Settings, titles: tuple[str, ...] = ()) -> Dataset:
    used, truth, name, others = column_roles(table, settings, titles)
    if not used:
        raise InputError(f"{table.path} has no columns of numbers left to cluster by")

    samples, word = _samples(table, used, settings), table.column_word
    notes = [f"a sample a {table.row_word}; {word}s used: {_ranges(table, used)}"]
    if name is not None:
        names = [cell or str(i) for i, cell in enumerate(table.column(name))]
        samples = replace(samples, names=names)
        notes.append(f"names from {word} {table.title(name)}")
    if others:
        notes.append(f"{word}s left out: {_ranges(table, others)}")
    dataset = Dataset(samples, notes=(*notes, *table.notes), sources=(table.path,))
    dataset = replace(dataset, columns=tuple(table.header[j] or j + 1 for j in used))
    if truth is not None:
        labels = clean_labels(table.column(truth), lambda i: table.place(i, truth))
        dataset = replace(dataset, labels=labels)
        dataset = dataset.noting(f"true classes from {word} {table.title(truth)}")
    elif settings.truth is not None:
        # A mere count of the rows names nothing that another file could know.
        named = name is not None and (bool(table.header[name]) or table.is_text(name))
        dataset = read_truth(settings, table.header).label(dataset, named)
    warn_of_label_columns(dataset, [table.title(j) for j in used])
    return dataset


def named_columns(name: str | int, header: list[str]) -> list[int]:
    """The one column of this name or number, or all that a column of lists was spread over."""
    places = [j for j, title in enumerate(header) if title.startswith(f"{name}[")]
    return (
        places if f"{name}[0]" in header and name not in header else [require_column(name, header)]
    )


def _titled(table: Table, titles: tuple[str, ...]) -> list[int]:
    """The position of the one column with each of the `titles`."""
    counts = Counter(table.header)
    if missing := [title for title in titles if counts[title] != 1]:
        raise InputError(
            f"{table.path} has no column or several titled {listing(missing)}; it needs one each, "
            f"and its own are {listing(list(filter(None, counts)))}"
        )
    positions = {title: j for j, title in enumerate(table.header)}
    return [positions[title] for title in titles]


def _truth_column(table: Table, free: list[int], settings: Settings) -> int | None:
    if settings.truth is not None:
        return find_column(settings.truth, table.header)
    titled = [j for j in free if is_class_title(table.header[j]) and _identifies(table, j)]
    if not titled and table.class_column in free:
        titled = [table.class_column]
    return titled[0] if len(titled) == 1 and all(table.column(titled[0])) else None


def _repeats(values: Array) -> bool:
    return len(set(values)) < len(values)


def _identifies(table: Table, column: int) -> bool:
    """Whether a column tells which sample a row is or belongs to, by its title or by counting."""
    title = table.header[column]
    if column in table.index:
        return True
    if table.is_feature(column) or (column and not (is_name_title(title) or is_class_title(title))):
        return False
    cells = table.column(column)
    if is_name_title(title) or (is_class_title(title) and _repeats(cells)):
        return table.is_text(column) or not any(map(_FRACTION.fullmatch, cells))
    if column > 0 or not all(cell.isdecimal() for cell in cells):
        return False
    counts = len(cells) > 4 and cells[0] in ("0", "1") and (np.diff(cells.astype(float)) == 1).all()
    return bool(counts) or (not title and all(table.header[1:2]) and not _repeats(cells))


def _name_column(table: Table, identifiers: list[int], text: list[int]) -> int | None:
    """The column that names the samples best: by distinct cells, then by title, then by text."""
    columns = [j for j in sorted({*identifiers, *text}) if any(table.column(j))]
    distinct = {j for j in columns if not _repeats(table.column(j))}
    titled = {j for j in columns if is_name_title(table.header[j])}
    candidates = sorted(distinct | titled)
    return max(candidates, key=lambda j: (j in distinct, j in titled, j in text), default=None)


def _samples(table: Table, used: list[int], settings: Settings) -> Samples:
    values, unusable = table.numbers(used, settings.decimal), {}
    if sparse.issparse(values):
        entries = values.tocoo()
        wrong = np.transpose(entries.coords)[~np.isfinite(entries.data)]
    else:
        wrong = np.argwhere(~np.isfinite(values))
    column_cells = cache(table.column)
    if settings.allows_nan:
        cells = [column_cells(used[j])[i] for i, j in wrong.tolist()]
        wrong = wrong[[not is_missing(cell) or "inf" in cell.lower() for cell in cells]]
    for row, column in wrong[np.unique(wrong[:, 0], return_index=True)[1]].tolist():
        cell = column_cells(used[column])[row]
        cause = f"holds '{cell}', not a finite number" if cell else "is empty"
        unusable[row] = f"{table.place(row, used[column])} {cause}"
    if unusable and not settings.skip_bad:
        first, *others = unusable.values()
        more = f" (and {len(others)} more samples have such cells)" if others else ""
        raise InputError(
            f"{settings.path}, {first}{more}; put a plain number there, "
            "or leave the column out with ignore, or the sample with skip_bad"
        )
    count, final = values.shape[0], as_dense(values[[-1]])[0]
    if count > 4 and final.any() and np.allclose(final, values[:-1].sum(0), atol=0):
        last = table.row_name(count - 1)
        raise InputError(f"{settings.path}, {last} is the sum of all the others; delete this total")
    return Samples(values, "vectors", row_numbers(count), unusable)


def warn_of_label_columns(dataset: Dataset, titles: list[str]) -> None:
    """Point out columns that count the rows, or hold few whole numbers among measurements."""
    if dataset.samples.is_sparse:  # There nearly every column holds few whole numbers.
        return
    step = max(1, len(dataset.samples) // 1000)
    values = np.asarray(dataset.samples.data)[::step]
    whole = [j for j, column in enumerate(values.T) if (column == np.round(column)).all()]
    likely = [j for j in whole if 1 < len(set(values[:, j])) <= len(values) / 2]
    if dataset.labels is not None or 2 * len(whole) >= len(titles):
        likely = []
    counting = [j for j in whole if len(values) > 9 and set(np.diff(values[:, j])) == {step}]
    for columns, role in (likely, "labels"), (counting, "an index"):
        if columns:
            warnings.warn(
                f"column {listing([titles[j] for j in columns])} looks like {role} but is used "
                "as a feature; name it in truth or ignore to take it out",
                stacklevel=2,
            )


def _ranges(table: Table, columns: list[int]) -> str:
    """The columns' titles, with a long run given by its ends."""
    parts = []
    for _, pairs in groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
        run = [table.title(column) for _, column in pairs]
        parts += run if len(run) <= 12 else [f"{run[0]} to {run[-1]} ({len(run)})"]
    return ", ".join(parts)
