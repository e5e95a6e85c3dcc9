"""A sheet of an Excel workbook as rows of cells."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lglrr_cli.errors import InputError, UnreadableError, find_name
from lglrr_cli.io.tables.numerals import is_number
from lglrr_cli.io.tables.table import Grid
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import listing


def has_sheet(path: Path, name: str) -> bool:
    with _workbook(path) as book, suppress(InputError):
        return bool(find_name("sheet", name, book.sheetnames))
    return False


def read_sheet(path: Path, wanted: str | None) -> Grid:
    """The sheet `wanted`, or else the only visible one, or the only one with rows of numbers."""
    with _workbook(path) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if wanted is not None:
            sheets = [book[find_name("sheet", wanted, book.sheetnames)]]
        grids = {sheet.title: grid for sheet in sheets if (grid := _grid(path, sheet)).rows}
    if not grids:
        raise InputError(f"{path} is empty; save or export it again")
    tables = [name for name, grid in grids.items() if _has_numbers(grid)] or list(grids)
    if len(tables) > 1:
        raise InputError(
            f"{path} has several sheets; set key to one of {listing(tables)}, or save it alone"
        )
    return grids[tables[0]]


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            # A cell takes about twice as much as text in memory as it does as XML.
            require_memory(path, 2 * sum(one.file_size for one in ZipFile(file).infolist()))
            yield load_workbook(file, read_only=True, data_only=True)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # The parsers of ZIP and XML fail in many ways on damaged bytes.
        raise UnreadableError(path, f"no workbook, or damaged or encrypted: {error}") from None


def _grid(path: Path, sheet: Any) -> Grid:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    rows = {}
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else str(value).strip() for value in values]
        if any(cells):
            rows[number] = cells[: max(j for j, cell in enumerate(cells) if cell) + 1]
    width = max(map(len, rows.values()), default=0)
    require_memory(path, 8 * width * len(rows))
    padded = [row + [""] * (width - len(row)) for row in rows.values()]
    return Grid(path, padded, list(rows), "\t")


def _has_numbers(grid: Grid) -> bool:
    """Whether half of its rows have some, as a sheet of remarks does not."""
    count = sum(any(map(is_number, row)) for row in grid.rows)
    return 2 * count >= len(grid.rows)
