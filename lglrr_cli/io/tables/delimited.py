"""Delimited text as rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lglrr_cli.errors import InputError, UnreadableError
from lglrr_cli.io.tables.table import Grid
from lglrr_cli.io.text import read_text
from lglrr_cli.support.memory import require_memory

BYTES_PER_CELL = 64
_DELIMITERS = ["\t", ";", "|"]
_COMMENT = re.compile(r"(?<![^\r\n])#+ [^\r\n]*")
# One such cell may be longer than all that the separator is judged by.
_LIST = re.compile(r"\[[-+\d.eE,\s]+\]")
# After a row of nothing but numbers.
_REMARK = re.compile(r"(?<![^\r\n])([-+\d.eE,; \t]*\d) +# [^\r\n]*")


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


def _delimiter(text: str) -> str:
    """The mark that splits the last rows, since the first may be titles. Failing one, a space."""
    from clevercsv import Detector

    end = _LIST.sub("list", _COMMENT.sub("", text[-5_000_000:]))[-50_000:]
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
