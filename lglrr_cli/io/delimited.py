"""Delimited text as rows of cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Self

from charset_normalizer import from_bytes
from clevercsv import Detector

from lglrr_cli.memory import require_memory
from lglrr_cli.errors import UnreadableError
from lglrr_cli.errors import InputError, unknown
from lglrr_cli.words import listing

MAX_BYTES = 250_000_000
# Left to choose among all code pages, the detector takes a short Western text for any of them.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BYTES_PER_CELL = 64
_DELIMITERS = ["\t", ";", "|"]


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything, and the number that each has in the file."""

    path: Path
    rows: list[list[str]]
    numbers: list[int]
    delimiter: str
    words: tuple[str, str] = ("row", "column")

    def place(self, row: int, column: object) -> str:
        return f"{self.words[0]} {self.numbers[row]}, {self.words[1]} {column}"

    def without_titles(self) -> Self:
        """From the first row that has more than one cell, if most rows do."""
        wide = [sum(map(bool, row)) > 1 for row in self.rows]
        start = wide.index(True) if 2 * sum(wide) >= len(wide) else 0
        return type(self)(self.path, self.rows[start:], self.numbers[start:], self.delimiter)

    def transposed(self) -> Self:
        rows = self.without_titles().rows
        columns = dict(enumerate(map(list, zip_longest(*rows, fillvalue="")), 1))
        kept = [number for number, cells in columns.items() if any(cells)]
        cells = [columns[number] for number in kept]
        return type(self)(self.path, cells, kept, self.delimiter, ("column", "row"))


def read_grid(path: Path, encoding: str | None) -> Grid:
    text = _read_text(path, encoding)
    try:
        delimiter = _delimiter(text)
        require_room(path, text.count(delimiter), item_bytes=_BYTES_PER_CELL)
        rows = {number: row for number, row in enumerate(_split(text, delimiter), 1) if any(row)}
    except csv.Error as error:
        raise UnreadableError(path, f"not a table, or a quote is left open: {error}") from None
    if not rows:
        raise InputError(f"{path} is empty; save or export it again")
    return Grid(path, list(rows.values()), list(rows), delimiter)


def find_column(wanted: str | int, header: Sequence[str]) -> int | None:
    """The position of the column with this name, or else this number: 1 is first, -1 last."""
    name = str(wanted).strip()
    for spell in (str, str.casefold):
        found = [i for i, title in enumerate(header) if spell(title) == spell(name)]
        if len(found) > 1:
            numbers = listing([i + 1 for i in found])
            raise InputError(f"several columns are named '{name}'; give a number: {numbers}")
        if found:
            return found[0]
    if re.fullmatch(r"-?[1-9]\d*", name) and abs(int(name)) <= len(header):
        return int(name) - 1 if int(name) > 0 else len(header) + int(name)
    return None


def require_column(wanted: str | int, header: Sequence[str]) -> int:
    if (position := find_column(wanted, header)) is None:
        titles = [title for title in header if title] or [f"1 to {len(header)}"]
        raise unknown("column", wanted, titles)
    return position


def _read_text(path: Path, encoding: str | None) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of 250 MB for text; save it as NPY or HDF5")
    encodings = [encoding] if encoding else _ENCODINGS
    decoded = from_bytes(path.read_bytes(), threshold=100, cp_isolation=encodings).best()
    if decoded is None:
        raise InputError(f"{path} is not text in {listing(encodings)}; set encoding to its own")
    # Neither a chat's code fence nor Excel's separator line belongs to the table.
    return re.sub(r"(?m)^(```\w*|\"?sep=.\"?)\r?$", "", str(decoded)).replace("\0", "")


def _delimiter(text: str) -> str:
    """Judged by the last rows, as titles stand first. Spaces count only if nothing else splits."""
    lines = [line for line in text[-50_000:].splitlines() if line.strip()][-50:]
    detect = partial(Detector().detect, "\n".join(lines))
    # In a tie the comma loses, as it also stands within names and numbers.
    dialect = detect([*_DELIMITERS, ","]) or detect(_DELIMITERS)
    if dialect and dialect.delimiter:
        return dialect.delimiter
    last_widths = {len(line.split()) for line in lines[len(lines) // 2 :]}
    return " " if last_widths and min(last_widths) > 1 else ","


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    source = (line.strip() + "\n" for line in lines) if delimiter == " " else lines
    for row in csv.reader(source, delimiter=delimiter, skipinitialspace=True):
        yield list(map(str.strip, row))
