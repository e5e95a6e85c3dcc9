"""Columns with a list of numbers in each cell, such as embeddings."""

import re

import numpy as np

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.errors import InputError

# Stands for a list of measurements that cannot be used as it is.
UNEVEN_LIST = "[...]"
# As Python, NumPy, PyTorch and R name what they print: array([1, 2], dtype=float32), c(1, 2).
_TYPE_NAMES = re.compile(r"\b[A-Za-z][\w.]*(?=\()|, *\w+=[^,)]*")
_SEPARATORS = str.maketrans("[](){},;|", " " * 9)
# Fewer numbers without brackets may be a date or a telephone number.
_LEAST_WITHOUT_BRACKETS = 8


def spread_lists(numbers: Array, lengths: Ints) -> Floats | None:
    """A row for each list, if most have one length. The other rows are NaN."""
    width = np.bincount(lengths, lengths > 0).argmax()
    is_whole = lengths == width
    if not width or 2 * is_whole.sum() <= np.count_nonzero(lengths):
        return None
    rows = np.full((len(lengths), width), np.nan)
    rows[is_whole] = numbers[is_whole.repeat(lengths)].reshape(-1, width)
    return rows


def written_lists(cells: Array, place: str) -> Floats | None:
    """The lists of numbers in a column of text, if it has any but uneven ones of whole numbers."""
    first = [cell for cell in cells if cell][:9]
    if 2 * sum(len(_numbers(cell)) > 0 for cell in first) <= len(first):
        return None
    lists = list(map(_numbers, cells))
    numbers = np.concatenate(lists)
    rows = spread_lists(numbers, np.array(list(map(len, lists))))
    if any("..." in cell for cell in first) or (rows is None and (numbers % 1).any()):
        raise InputError(
            f"{place} holds lists of numbers that are cut short or differ in length; "
            "save them whole and equally long, or leave the column out with --ignore"
        )
    return rows


def _numbers(cell: str) -> Floats:
    """Those of a list, and none for any other cell."""
    plain = _TYPE_NAMES.sub("", cell) if "(" in cell else cell
    words = plain.translate(_SEPARATORS).replace("...", "nan").split()
    least = 1 if plain.startswith("[") else 2 if plain[:1] in "({" else _LEAST_WITHOUT_BRACKETS
    try:
        return np.array(words if len(words) >= least else [], np.float64)
    except ValueError:
        return np.empty(0)
