"""CSV and TSV files: a sample a row."""

import re
import warnings
from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError
from lglrr_cli.io.delimited import Grid, find_column, read_grid, require_column
from lglrr_cli.io.names import is_class_title, is_name_title
from lglrr_cli.io.numerals import holds_numbers, to_numbers
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.table_layout import Layout, find_layout
from lglrr_cli.io.truth import TruthMismatchError, clean_labels, read_truth
from lglrr_cli.samples import Dataset, Samples, row_numbers
from lglrr_cli.words import listing

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


def read_table(settings: Settings) -> Dataset:
    """A sample for each row, or for each column if only that fits the true classes."""
    settings.refuse("key", because=f"{settings.path} is a table")
    is_cut_into_sets = settings.as_ == "sets" and settings.window
    if settings.as_ not in (None, "vectors") and not is_cut_into_sets:
        raise InputError(f"a table holds vectors, not {settings.as_}; save those as NPY or MAT")
    grid = read_grid(settings.path, settings.encoding)
    if settings.transpose is not None:
        return _read(grid.transposed() if settings.transpose else grid, settings)
    try:
        return _read(grid, settings)
    except TruthMismatchError as mismatch:
        try:
            return _read(grid.transposed(), settings)
        except InputError:
            raise mismatch from None


def _read(grid: Grid, settings: Settings) -> Dataset:
    table = find_layout(grid, settings.header)
    ignored = [require_column(column, table.header) for column in settings.ignore]
    free = [j for j, title in enumerate(table.header) if title or any(table.cells[:, j])]
    free = [j for j in free if j not in ignored]
    truth = _truth_column(table, free, settings)
    free = [j for j in free if j != truth]
    identifiers = [j for j in free if _identifies(table, j)]
    text = [j for j in free if _is_text(table, j)]
    used = [j for j in free if j not in identifiers and j not in text]
    if settings.model_columns and any(table.header):
        used = _titled(table, settings.model_columns)
        ignored += [j for j in free if j not in used]
        ignored, identifiers, text = (
            [j for j in columns if j not in used] for columns in (ignored, identifiers, text)
        )
    if not used:
        raise InputError(f"{grid.path} has no columns of numbers left to cluster by")

    samples, word = _samples(table, used, settings), grid.column_word
    notes = [f"a sample a {grid.row_word}; {word}s used: {_ranges(table, used)}"]
    name = _name_column(table, identifiers, text)
    if name is not None:
        names = [cell or str(i) for i, cell in enumerate(table.cells[:, name])]
        samples = replace(samples, names=names)
        notes.append(f"names from {word} {table.title(name)}")
    if others := sorted({*ignored, *identifiers, *text} - {name}):
        notes.append(f"{word}s left out: {_ranges(table, others)}")
    dataset = Dataset(samples, notes=(*notes, *table.notes), sources=(grid.path,))
    dataset = replace(dataset, columns=tuple(table.header[j] or j + 1 for j in used))
    if truth is not None:
        labels = clean_labels(table.cells[:, truth], lambda i: table.place(i, truth))
        dataset = replace(dataset, labels=labels)
        dataset = dataset.noting(f"true classes from {word} {table.title(truth)}")
    elif settings.truth is not None:
        # A mere count of the rows names nothing that another file could know.
        named = name is not None and (bool(table.header[name]) or name in text)
        dataset = read_truth(settings, table.header).label(dataset, named)
    warn_of_label_columns(dataset, [table.title(j) for j in used])
    return dataset


def _titled(table: Layout, titles: tuple[str, ...]) -> list[int]:
    """The position of the one column with each of a saved model's `titles`."""
    counts = Counter(table.header)
    if missing := [title for title in titles if counts[title] != 1]:
        raise InputError(
            f"{table.grid.path} needs one column for each of the model's, but has none or several "
            f"titled {listing(missing)}; its own are {listing(list(filter(None, counts)))}"
        )
    positions = {title: j for j, title in enumerate(table.header)}
    return [positions[title] for title in titles]


def _truth_column(table: Layout, free: list[int], settings: Settings) -> int | None:
    if settings.truth is not None:
        return find_column(settings.truth, table.header)
    titled = [j for j in free if is_class_title(table.header[j]) and _identifies(table, j)]
    return titled[0] if len(titled) == 1 and all(table.cells[:, titled[0]]) else None


def _is_text(table: Layout, column: int) -> bool:
    """Whether all rows make it a text column: in the last ones, numbers may just have run out."""
    cells = table.cells[:, column]
    return column not in table.numeric and any(cells) and not holds_numbers(cells.tolist())


def _repeats(values: Array) -> bool:
    return len(set(values)) < len(values)


def _identifies(table: Layout, column: int) -> bool:
    """Whether a column tells which sample a row is or belongs to, by its title or by counting."""
    title, cells = table.header[column], table.cells[:, column]
    if is_name_title(title) or (is_class_title(title) and _repeats(cells)):
        return column not in table.numeric or not any(map(_FRACTION.fullmatch, cells))
    if column > 0 or not all(cell.isdecimal() for cell in cells):
        return False
    counts = len(cells) > 4 and cells[0] in ("0", "1") and (np.diff(cells.astype(float)) == 1).all()
    return bool(counts) or (not title and all(table.header[1:2]) and not _repeats(cells))


def _name_column(table: Layout, identifiers: list[int], text: list[int]) -> int | None:
    """The column that names the samples best: by distinct cells, then by title, then by text."""
    columns = [j for j in sorted({*identifiers, *text}) if any(table.cells[:, j])]
    distinct = {j for j in columns if not _repeats(table.cells[:, j])}
    titled = {j for j in columns if is_name_title(table.header[j])}
    candidates = sorted(distinct | titled)
    return max(candidates, key=lambda j: (j in distinct, j in titled, j in text), default=None)


def _samples(table: Layout, used: list[int], settings: Settings) -> Samples:
    def place(row: int, column: int) -> str:
        return table.place(row, used[column])

    cells = table.cells[:, used]
    values = to_numbers(cells, settings.decimal, table.grid.delimiter, place)
    wrong, unusable = ~np.isfinite(values), {}
    for row in np.flatnonzero(wrong.any(axis=1)).tolist():
        column = wrong[row].argmax()
        cell = cells[row, column]
        cause = f"holds '{cell}', not a finite number" if cell else "is empty"
        unusable[row] = f"{place(row, column)} {cause}"
    if unusable and not settings.skip_bad:
        first, *others = unusable.values()
        more = f" (and {len(others)} more samples have such cells)" if others else ""
        raise InputError(
            f"{settings.path}, {first}{more}; put a plain number there, "
            "or leave the column out with ignore, or the sample with skip_bad"
        )
    if len(values) > 4 and values[-1].any() and np.allclose(values[-1], values[:-1].sum(0), atol=0):
        last = table.grid.row_name(table.start + len(values) - 1)
        raise InputError(f"{settings.path}, {last} is the sum of all the others; delete this total")
    return Samples(values, "vectors", row_numbers(len(values)), unusable)


def warn_of_label_columns(dataset: Dataset, titles: list[str]) -> None:
    """Point out columns that count the rows, or hold few whole numbers among measurements."""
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


def _ranges(table: Layout, columns: list[int]) -> str:
    """The columns' titles, with a long run given by its ends."""
    parts = []
    for _, pairs in groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
        run = [table.title(column) for _, column in pairs]
        parts += run if len(run) <= 12 else [f"{run[0]} to {run[-1]} ({len(run)})"]
    return ", ".join(parts)
