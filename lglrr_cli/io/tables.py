"""CSV and TSV files: a sample a row."""

import re
import warnings
from itertools import groupby

import numpy as np

from lglrr_cli.arrays import Array, Floats
from lglrr_cli.io.delimited import Grid, find_column, read_grid, require_column
from lglrr_cli.io.table_layout import Layout, find_layout
from lglrr_cli.io.numerals import holds_numbers, to_numbers
from lglrr_cli.datasets.files.reading import Reading
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.names import names_labels, names_samples
from lglrr_cli.io.truth import Mismatch, clean_labels, read_truth
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.samples import row_numbers

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


def read_table(settings: Settings) -> Reading:
    settings.refuse("key", because=f"{settings.path} is a table")
    if settings.as_ not in (None, "vectors", "sets" if settings.window else None):
        raise InputError(f"a table holds vectors, not {settings.as_}; save those as NPY or MAT")
    grid = read_grid(settings.path, settings.encoding)
    if settings.transpose is not None:
        return _read(grid.transposed() if settings.transpose else grid, settings)
    try:
        return _read(grid, settings)
    except Mismatch as mismatch:
        try:
            return _read(grid.transposed(), settings)
        except InputError:
            raise mismatch from None


def _read(grid: Grid, settings: Settings) -> Reading:
    table = find_layout(grid, settings.header)
    ignored = [require_column(column, table.header) for column in settings.ignored]
    free = [j for j, title in enumerate(table.header) if title or any(table.cells[:, j])]
    free = [j for j in free if j not in ignored]
    truth = _truth_column(table, free, settings)
    free = [j for j in free if j != truth]
    identifiers = [j for j in free if _identifies(table, j)]
    text = [j for j in free if _is_text(table, j)]
    used = [j for j in free if j not in identifiers and j not in text]
    if not used:
        raise InputError(f"{grid.path} has no columns of numbers left to cluster by")

    reading = _numbers(table, used, settings)
    word = grid.words[1]
    reading.notes += [f"a sample a {grid.words[0]}; {word}s used: {_ranges(table, used)}"]
    name = _name_column(table, identifiers, text)
    if name is not None:
        reading.names = [cell or reading.names[i] for i, cell in enumerate(table.cells[:, name])]
        reading.notes.append(f"names from {word} {table.title(name)}")
    if others := sorted({*ignored, *identifiers, *text} - {name}):
        reading.notes.append(f"{word}s left out: {_ranges(table, others)}")
    reading.notes += table.notes
    if truth is not None:
        reading.labels = clean_labels(table.cells[:, truth], lambda i: table.place(i, truth))
        reading.notes.append(f"true classes from {word} {table.title(truth)}")
    elif settings.truth is not None:
        # A mere count of the rows names nothing that another file could know.
        named = name is not None and (bool(table.header[name]) or name in text)
        read_truth(settings, table.header).attach(reading, named)
    warn_of_label_columns(reading, [table.title(j) for j in used])
    return reading


def _truth_column(table: Layout, free: list[int], settings: Settings) -> int | None:
    if settings.truth is not None:
        return find_column(settings.truth, table.header)
    titled = [j for j in free if names_labels(table.header[j]) and _identifies(table, j)]
    return titled[0] if len(titled) == 1 and all(table.cells[:, titled[0]]) else None


def _is_text(table: Layout, column: int) -> bool:
    """The layout is judged by the last rows, where a column of numbers may have run out."""
    cells = table.cells[:, column]
    return column not in table.numeric and any(cells) and not holds_numbers(cells.tolist())


def _repeats(values: Array) -> bool:
    return len(set(values)) < len(values)


def _identifies(table: Layout, column: int) -> bool:
    """Whether a column tells which sample a row is or belongs to, by its title or by counting."""
    title, cells = table.header[column], table.cells[:, column]
    if names_samples(title) or (names_labels(title) and _repeats(cells)):
        return column not in table.numeric or not any(map(_FRACTION.fullmatch, cells))
    if column > 0 or not all(cell.isdecimal() for cell in cells):
        return False
    counts = len(cells) > 4 and cells[0] in "01" and (np.diff(cells.astype(float)) == 1).all()
    return bool(counts) or (not title and all(table.header[1:2]) and not _repeats(cells))


def _name_column(table: Layout, identifiers: list[int], text: list[int]) -> int | None:
    """Distinct names are best; then a title that says so; then text."""
    merit = {
        j: (not _repeats(table.cells[:, j]), names_samples(table.header[j]), j in text)
        for j in sorted({*identifiers, *text})
        if any(table.cells[:, j])
    }
    return max((j for j in merit if any(merit[j][:2])), key=merit.__getitem__, default=None)


def _numbers(table: Layout, used: list[int], settings: Settings) -> Reading:
    def place(row: int, column: int) -> str:
        return table.place(row, used[column])

    cells = table.cells[:, used]
    values = to_numbers(cells, settings.decimal, table.grid.delimiter, place)
    reading = Reading(values, "vectors", row_numbers(len(values)))
    wrong = ~np.isfinite(values)
    for row in np.flatnonzero(wrong.any(axis=1)).tolist():
        cell = cells[row, column := wrong[row].argmax()]
        cause = f"holds '{cell}', not a finite number" if cell else "is empty"
        reading.faults[row] = f"{place(row, column)} {cause}"
    if reading.faults and not settings.skip_bad:
        first, *others = reading.faults.values()
        more = f" (and {len(others)} more samples have such cells)" if others else ""
        raise InputError(
            f"{settings.path}, {first}{more}; put a plain number there, "
            "or leave the column out with ignore, or the sample with skip_bad"
        )
    if len(values) > 4 and values[-1].any() and np.allclose(values[-1], values[:-1].sum(0), atol=0):
        raise InputError(
            f"{settings.path}, {table.grid.words[0]} {table.grid.numbers[-1]} is the sum of all "
            "the others; delete this total"
        )
    return reading


def warn_of_label_columns(reading: Reading, titles: list[str]) -> None:
    """Point out columns that count the rows, or hold few whole numbers among measurements."""
    step = max(1, len(reading.names) // 1000)
    values: Floats = np.asarray(reading.data)[::step]
    whole = [j for j, column in enumerate(values.T) if (column == np.round(column)).all()]
    likely = [j for j in whole if 1 < len(set(values[:, j])) <= len(values) / 2]
    if reading.labels is not None or 2 * len(whole) >= len(titles):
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
