"""Delimited text as rows of cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Self

from lglrr_cli.errors import InputError, UnreadableError, unknown
from lglrr_cli.io.text import read_text
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import listing

BYTES_PER_CELL = 64
_DELIMITERS = ["\t", ";", "|"]
_COMMENT = re.compile(r"(?<![^\r\n])#+ [^\r\n]*")
# After a row of nothing but numbers.
_REMARK = re.compile(r"(?<![^\r\n])([-+\d.eE,; \t]*\d) +# [^\r\n]*")


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything, and the number that each has in the file."""

    path: Path
    rows: list[list[str]]
    numbers: list[int]
    delimiter: str
    row_word: str = "row"
    column_word: str = "column"

    def row_name(self, row: int) -> str:
        return f"{self.row_word} {self.numbers[row]}"

    def without(self, rows: Collection[int]) -> Self:
        kept = [i for i in range(len(self.rows)) if i not in rows]
        return replace(
            self, rows=[self.rows[i] for i in kept], numbers=[self.numbers[i] for i in kept]
        )

    def without_titles(self) -> Self:
        """From the first row that has more than one cell, if most rows do."""
        wide = [sum(map(bool, row)) > 1 for row in self.rows]
        start = wide.index(True) if 2 * sum(wide) >= len(wide) else 0
        return replace(self, rows=self.rows[start:], numbers=self.numbers[start:])

    def transposed(self) -> Self:
        rows = self.without_titles().rows
        columns = dict(enumerate(map(list, zip_longest(*rows, fillvalue="")), 1))
        kept = [number for number, cells in columns.items() if any(cells)]
        rows = [columns[number] for number in kept]
        return replace(self, rows=rows, numbers=kept, row_word="column", column_word="row")


def read_grid(path: Path, encoding: str | None) -> Grid:
    # Neither Excel's separator line nor a data logger's padding belongs to the table.
    text = re.sub(r'^"?sep=."?(?=[\r\n])', "", read_text(path, encoding).replace("\0", ""))
    if "# " in text:
        text = _COMMENT.sub(lambda line: line[0].replace('"', ""), text)  # It would open a cell.
        text = _REMARK.sub(r"\1", text)
    try:
        delimiter = _delimiter(text)
        require_memory(path, text.count(delimiter) * BYTES_PER_CELL)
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


def _delimiter(text: str) -> str:
    """The mark that splits the last rows, since the first may be titles. Failing one, a space."""
    from clevercsv import Detector

    end = _COMMENT.sub("", text)[-50_000:]
    lines = [line for line in end.splitlines() if line.strip()][-50:]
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
