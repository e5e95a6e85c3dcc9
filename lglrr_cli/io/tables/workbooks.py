"""A sheet of an Excel workbook as rows of cells."""

import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lglrr_cli.errors import InputError, UnreadableError, find_name
from lglrr_cli.io.tables.delimited import Grid
from lglrr_cli.io.tables.numerals import is_number
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import listing


def read_sheet(path: Path, wanted: str | None) -> Grid:
    """The sheet `wanted`, or else the only visible one, or the only one with rows of numbers."""
    grids = _sheets(path, wanted)
    if not grids:
        raise InputError(f"{path} is empty; save or export it again")
    tables = [name for name, grid in grids.items() if _has_numbers(grid)] or list(grids)
    if len(tables) > 1:
        raise InputError(
            f"{path} has several sheets; set key to one of {listing(tables)}, or save it alone"
        )
    return grids[tables[0]]


def _sheets(path: Path, wanted: str | None) -> dict[str, Grid]:
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            # A cell takes about twice as much as text in memory as it does as XML.
            require_memory(path, 2 * sum(one.file_size for one in ZipFile(file).infolist()))
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if wanted is not None:
                sheets = [book[find_name("sheet", wanted, book.sheetnames)]]
            grids = {sheet.title: _grid(path, sheet) for sheet in sheets}
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # The parsers of ZIP and XML fail in many ways on damaged bytes.
        raise UnreadableError(path, f"no workbook, or damaged or encrypted: {error}") from None
    return {name: grid for name, grid in grids.items() if grid.rows}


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
