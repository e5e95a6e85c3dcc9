"""The formats of tables."""

from itertools import zip_longest
from pathlib import Path

from lglrr_cli.io.tables.delimited import read_grid
from lglrr_cli.io.tables.layout import find_comments
from lglrr_cli.io.tables.table import Grid
from lglrr_cli.io.tables.typed import TypedTable, read_arff, read_parquet
from lglrr_cli.io.tables.workbooks import read_sheet
from lglrr_cli.io.text import TEXT_SUFFIXES, format_suffix

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (
    *(s for s in TEXT_SUFFIXES if s != ".mtx"),
    *WORKBOOK_SUFFIXES,
    *_PARQUET_SUFFIXES,
)


def open_table(path: Path, encoding: str | None, sheet: str | None = None) -> Grid | TypedTable:
    """A table if the format declares its columns, or else cells among which to find one."""
    suffix = format_suffix(path)
    if suffix in _PARQUET_SUFFIXES:
        return read_parquet(path)
    if suffix == ".arff":
        return read_arff(path, encoding)
    return read_sheet(path, sheet) if suffix in WORKBOOK_SUFFIXES else read_grid(path, encoding)


def table_columns(path: Path, encoding: str | None) -> tuple[list[str], list[list[str]]]:
    """The titles, if the format declares them, and the columns that hold anything, as text."""
    table = open_table(path, encoding)
    if isinstance(table, TypedTable):
        cells = [table.column(j).tolist() for j in range(len(table.header))]
        if table.range_index:
            return [*table.header, "index"], [*cells, table.range_index]
        return table.header, cells
    if len(comments := find_comments(table)) < len(table.rows):
        table = table.without(comments)
    columns = zip_longest(*table.without_titles().rows, fillvalue="")
    return [], [list(column) for column in columns if any(column)]
