"""A sheet of an Excel workbook as rows of cells."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

from lglrr_cli.errors import InputError, UnreadableError, find_name
from lglrr_cli.io.tables.numerals import UNCOMPUTED, is_number
from lglrr_cli.io.tables.table import Grid
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import listing


def has_sheet(path: Path, name: str) -> bool:
    with _workbook(path) as reader, suppress(InputError):
        return bool(find_name("sheet", name, reader.wb.sheetnames))
    return False


def read_sheet(path: Path, wanted: str | None) -> Grid:
    """The sheet `wanted`, or else the only visible one, or the only one with rows of numbers."""
    with _workbook(path) as reader:
        book = reader.wb
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if wanted is not None:
            sheets = [book[find_name("sheet", wanted, book.sheetnames)]]
        read = {sheet.title: _grid(path, sheet, reader) for sheet in sheets}
    grids = {name: grid for name, (grid, _) in read.items() if grid.rows}
    if not grids:
        raise InputError(f"{path} is empty; save or export it again")
    tables = [name for name, grid in grids.items() if _has_numbers(grid)] or list(grids)
    if len(tables) > 1:
        raise InputError(
            f"{path} has several sheets; set key to one of {listing(tables)}, or save it alone"
        )
    if hidden := read[tables[0]][1]:
        warnings.warn(
            f"{path} hides {listing(hidden)}, but they are read too; "
            "to leave them out, delete the rows, and name the columns in ignore",
            stacklevel=2,
        )
    return grids[tables[0]]


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    """The reader that `load_workbook` uses, which unlike the workbook knows the file's parts."""
    from openpyxl.reader.excel import ExcelReader

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            # A cell takes about twice as much as text in memory as it does as XML.
            require_memory(path, 2 * sum(one.file_size for one in ZipFile(file).infolist()))
            reader = ExcelReader(file, read_only=True, data_only=True)
            reader.read()
            yield reader
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # The parsers of ZIP and XML fail in many ways on damaged bytes.
        raise UnreadableError(path, f"no workbook, or damaged or encrypted: {error}") from None


def _grid(path: Path, sheet: Any, reader: Any) -> tuple[Grid, list[str]]:
    """Its cells, and the names of the hidden rows and columns among them."""
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    uncomputed, hidden_rows, hidden_columns = _marks(reader, sheet.title)
    rows = {}
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else str(value).strip() for value in values]
        for column in uncomputed[number]:
            cells[column - 1] = UNCOMPUTED
        if any(cells):
            rows[number] = cells[: max(j for j, cell in enumerate(cells) if cell) + 1]
    width = max(map(len, rows.values()), default=0)
    require_memory(path, 8 * width * len(rows))
    padded = [row + [""] * (width - len(row)) for row in rows.values()]
    hidden = [f"column {j}" for j in hidden_columns if j <= width]
    hidden += [f"row {number}" for number in hidden_rows if number in rows]
    return Grid(path, padded, list(rows), "\t"), hidden


def _marks(reader: Any, title: str) -> tuple[dict[int, list[int]], list[int], list[int]]:
    """What openpyxl's streaming reader drops: the columns of each row's formulas that have no
    value, the hidden rows, and the hidden columns."""
    from openpyxl.utils import coordinate_to_tuple

    # XlsxWriter saves each formula as 0, and asks to have them all computed on opening.
    are_zeros_stale = b'fullCalcOnLoad="1"' in reader.archive.read(reader.parser.workbook_part_name)
    parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    uncomputed, rows = defaultdict(list), []
    columns: list[int] = []
    with reader.archive.open(parts[title]) as source:
        for _, node in iterparse(source):
            tag, is_hidden = node.tag.rpartition("}")[2], node.get("hidden") in ("1", "true")
            if tag == "col" and is_hidden:
                columns += range(int(node.attrib["min"]), int(node.attrib["max"]) + 1)
            elif tag == "row":
                rows += [int(node.get("r", 0))] if is_hidden else []
                node.clear()
            elif tag == "c" and len(node) and node[0].tag.endswith("}f") and node.get("r"):
                value = node.findtext("{*}v")
                if (not value and node.get("t") != "str") or (are_zeros_stale and value == "0"):
                    row, column = coordinate_to_tuple(node.get("r"))
                    uncomputed[row].append(column)
    return uncomputed, rows, columns


def _has_numbers(grid: Grid) -> bool:
    """Whether half of its rows have some, as a sheet of remarks does not."""
    count = sum(any(map(is_number, row)) for row in grid.rows)
    return 2 * count >= len(grid.rows)
